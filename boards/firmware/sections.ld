/* The layout of every Arm and RISC-V image.
 *
 * The board's own script gives FLASH_START and RAM_START, and its description gives RAM_BYTES. No MEMORY
 * command bounds the sections: a model that is too large still links, so that its refusal has the numbers.
 */
SECTIONS
{
    .text FLASH_START : {
        KEEP(*(.start))
        *(.text .text.*)
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
    }

    data_load = LOADADDR(.data);
    .data RAM_START : AT(ADDR(.text) + SIZEOF(.text)) {
        data_start = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(16);
        data_end = .;
    }

    .bss RAM_START + SIZEOF(.data) (NOLOAD) : {
        *(.bss .bss.* .sbss .sbss.* COMMON)
        . = ALIGN(4);
        __bss_end = .;
    }

    stack_top = RAM_START + RAM_BYTES;

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame* .note* .debug*) }
}
