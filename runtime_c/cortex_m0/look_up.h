/* As scalar/look_up.h. Thumb-1 has no bit fields and no load that adds two registers and a constant, so the
 * tables' offsets are added to four nibbles at once, and then each is taken out as a byte. It is assembly
 * because compilers fold that back into more than eight registers. */
#ifndef HD_CORTEX_M0_LOOK_UP_H
#define HD_CORTEX_M0_LOOK_UP_H

#include "../scalar/tables.h"

HD_INLINE int32_t hd_look_up(const hd_tables *tables, unsigned half, uint32_t bits, int32_t sum) {
    uint32_t entry;
    __asm__(".syntax unified\n"
            "mov %[entry], %[nibbles]\n"
            "ands %[entry], %[bits]\n"
            "add %[entry], %[offsets]\n"
            : [entry] "=&l"(entry)
            : [bits] "l"(bits >> 4 * half), [nibbles] "h"(15 * HD_LANES),
              [offsets] "h"(0x30201000 + 64 * HD_LANES * half)
            : "cc");
    __asm__(".syntax unified\n"
            ".rept 3\n"
            "uxtb %[byte], %[entries]\n"
            "ldrb %[byte], [%[tables], %[byte]]\n"
            "adds %[sum], %[sum], %[byte]\n"
            "lsrs %[entries], %[entries], #8\n"
            ".endr\n"
            "ldrb %[byte], [%[tables], %[entries]]\n"
            "adds %[sum], %[sum], %[byte]"
            : [sum] "+&l"(sum), [entries] "+&l"(entry), [byte] "=&l"(bits)
            : [tables] "l"(tables)
            : "cc", "memory");
    return sum;
}

#endif
