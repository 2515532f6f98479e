FLASH_START = 0x10000000; /* SSRAM1, at its secure address */
RAM_START = 0x38000000; /* SSRAM2, at its secure address */
