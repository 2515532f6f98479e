/* What QEMU's micro:bit, MPS2 and MPS3 have in common. */
SECTIONS {
    . = 0;
    .text : { LONG(0x20004000) KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) }
    . = 0x20000000;
    .bss : { *(.bss .bss.* COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
