/* Start-up, semihosting and measurement for any Cortex-M. */
#include "board.h"

/* From board.ld. */
extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void board_reset(void);

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)

enum {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITE0 = 0x04,
    SYS_READ = 0x06,
    SYS_FLEN = 0x0C,
    SYS_EXIT_EXTENDED = 0x20,
    READ_BINARY = 1,
    APPLICATION_EXIT = 0x20026,
    FAULT_STATUS = 99,
    SYSTICK_PERIOD = 1 << 24,
    SYSTICK_ON_WITH_INTERRUPT = 7,
    STACK_PAINT = 0x5AC3A53C,
    CALIBRATION_TURNS = 1000000
};

static int32_t semihost(uint32_t operation, const void *argument)
{
    int32_t result;
    __asm__ volatile("mov r0, %1\n mov r1, %2\n bkpt 0xab\n mov %0, r0"
                     : "=r"(result)
                     : "r"(operation), "r"(argument)
                     : "r0", "r1", "memory");
    return result;
}

static void leave(int status)
{
    const uint32_t reason[] = {APPLICATION_EXIT, (uint32_t)status};
    for (;;)
        semihost(SYS_EXIT_EXTENDED, reason);
}

int board_read_file(const char *path, void *bytes, size_t count)
{
    size_t length = 0;
    while (path[length])
        length++;
    int32_t file = semihost(SYS_OPEN, (const uintptr_t[]){(uintptr_t)path, READ_BINARY, length});
    if (file < 0)
        return 0;
    const uintptr_t request[] = {(uintptr_t)file, (uintptr_t)bytes, count};
    int whole = (size_t)semihost(SYS_FLEN, request) == count && semihost(SYS_READ, request) == 0;
    semihost(SYS_CLOSE, request);
    return whole;
}

void board_print(const char *text)
{
    semihost(SYS_WRITE0, text);
}

void board_print_number(const char *name, uint32_t value)
{
    char text[13], *first = text + sizeof text;
    *--first = '\0';
    *--first = '\n';
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    *--first = ' ';
    board_print(name);
    board_print(first);
}

void board_print_bytes(const char *name, const void *bytes, size_t count)
{
    static const char digits[] = "0123456789abcdef";
    board_print(name);
    board_print(" ");
    for (const uint8_t *byte = bytes; count > 0; count--, byte++)
        board_print((const char[]){digits[*byte >> 4], digits[*byte & 15], '\0'});
    board_print("\n");
}

static volatile uint32_t periods;

static void count_period(void)
{
    periods++;
}

static uint32_t ticks_now(void)
{
    uint32_t before, value;
    do {
        before = periods;
        value = SYSTICK_VALUE;
    } while (before != periods || value == 0);
    return before * SYSTICK_PERIOD + (SYSTICK_PERIOD - value);
}

board_cost board_measure(void (*work)(void))
{
    volatile uint32_t *top, *word;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (word = bss_end; word < top; word++)
        *word = STACK_PAINT;
    uint32_t start = ticks_now();
    work();
    uint32_t ticks = ticks_now() - start;
    for (word = bss_end; word < top && *word == STACK_PAINT;)
        word++;
    return (board_cost){ticks, (uint32_t)(top - word) * sizeof *word};
}

uint32_t board_instructions(uint32_t ticks)
{
    uint32_t turns = CALIBRATION_TURNS, start = ticks_now();
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(turns) : : "cc");
    return (uint32_t)((uint64_t)ticks * 2 * CALIBRATION_TURNS / (ticks_now() - start));
}

void board_reset(void)
{
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    COPROCESSOR_ACCESS |= 0xFU << 20;
    __asm__ volatile("dsb\n isb" : : : "memory");
#endif
    for (uint32_t *to = data_start, *from = data_image; to != data_end;)
        *to++ = *from++;
    for (uint32_t *to = bss_start; to != bss_end;)
        *to++ = 0;
    SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = SYSTICK_ON_WITH_INTERRUPT;
    leave(main());
}

static void fault(void)
{
    board_print("fault\n");
    leave(FAULT_STATUS);
}

/* Faults that are not enabled all arrive as HardFault. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors = {stack_top, board_reset, fault, fault, {0}, count_period};
