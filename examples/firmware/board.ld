/* Fits QEMU's mps2-an386 and mps3-an547, and its microbit once enlarged. For other sizes, pass
 * -Wl,--defsym=flash_bytes=N,--defsym=ram_bytes=N before this script. */
MEMORY
{
    flash (rx) : ORIGIN = 0, LENGTH = DEFINED(flash_bytes) ? flash_bytes : 512K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = DEFINED(ram_bytes) ? ram_bytes : 128K
}

ENTRY(board_reset)

SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text*) } > flash
    .rodata : { *(.rodata*) } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > flash
    .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > ram

    data_image = LOADADDR(.data);
    stack_top = ORIGIN(ram) + LENGTH(ram);
    ASSERT(stack_top - bss_end >= 2K, "under 2 kB of RAM is left for the stack")
}
