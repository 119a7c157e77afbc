/* QEMU loads every section where it is linked. RAM_AT and FLASH_AT come from the board. */
ENTRY(_start)

SECTIONS
{
    .vectors RAM_AT : { KEEP(*(.vectors)) }
    .data : { *(.data .data.*) }
    .bss : { __bss_start__ = .; *(.bss .bss.* COMMON) . = ALIGN(8); __bss_end__ = .; }
    end = .; /* the heap, for stdio's buffers, grows from here towards the stack */
    __end__ = .;
    __stack = . + 0x10000;

    .text FLASH_AT : { *(.text .text.* .rodata .rodata.*) KEEP(*(.init)) KEEP(*(.fini)) }
    .ARM.exidx : { *(.ARM.exidx*) }
    .init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; }
}
