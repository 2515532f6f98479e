/* A core with no board around it: room for any model, and only what an entry reaches. */
SECTIONS {
    . = 0x10000000;
    .text : { *(.text .text.*) *(.rodata .rodata.* .srodata .srodata.*) }
    . = 0x30000000;
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame*) }
}
