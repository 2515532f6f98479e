FLASH_START = 0x20400000; /* where the boot loader jumps, 4 MB into the SPI flash */
RAM_START = 0x80000000; /* DTIM */
