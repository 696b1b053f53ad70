/* What a program on one of QEMU's Cortex-M boards can use. Start-up calls main, and QEMU exits
 * with its result. Output goes through semihosting, so a real board needs a debugger attached. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

/* Fills `bytes` from a file on the host. Returns 0 if that is missing or of another size. */
int board_read_file(const char *path, void *bytes, size_t count);

void board_print(const char *text);
/* A line that reads "NAME VALUE". */
void board_print_number(const char *name, uint32_t value);
void board_print_bytes(const char *name, const void *bytes, size_t count);

typedef struct board_cost {
    uint32_t ticks; /* of SysTick, on the processor's clock */
    uint32_t stack_bytes;
} board_cost;

/* Calls `work`, and says what that took. */
board_cost board_measure(void (*work)(void));

/* Under QEMU's `-icount shift=0` every instruction takes the same time, so a loop of known length
 * gives the rate. On a real board the ticks are cycles, and this is meaningless. */
uint32_t board_instructions(uint32_t ticks);

#endif
