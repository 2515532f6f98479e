/* As scalar/look_up.h. Thumb-1 has no bit fields and no load that adds two registers and a constant, so the
 * tables' offsets are added to four nibbles at once, and then each is taken out as a byte. It is assembly
 * because compilers fold that back into more than eight registers. */
#ifndef HD_CORTEX_M0_LOOK_UP_H
#define HD_CORTEX_M0_LOOK_UP_H

#include "../scalar/tables.h"

/* Spelt out, and not .rept, so that compilers know how far their branches must reach. */
#define HD_ADD_LOW_BYTE                                                                                      \
    "uxtb %[byte], %[places]\n"                                                                              \
    "ldrb %[byte], [%[tables], %[byte]]\n"                                                                   \
    "adds %[sum], %[sum], %[byte]\n"                                                                         \
    "lsrs %[places], %[places], #8\n"

HD_INLINE int32_t hd_look_up(const hd_tables *tables, unsigned half, uint32_t bits, int32_t sum) {
    uint32_t places, byte;
    __asm__(".syntax unified\n"
            "mov %[places], %[nibbles]\n"
            "ands %[places], %[bits]\n"
            "add %[places], %[offsets]\n"
            : [places] "=&l"(places)
            : [bits] "l"(bits >> 4 * half), [nibbles] "h"(15 * HD_LANES),
              [offsets] "h"(0x30201000 + 64 * HD_LANES * half)
            : "cc");
    __asm__(".syntax unified\n" HD_ADD_LOW_BYTE HD_ADD_LOW_BYTE HD_ADD_LOW_BYTE
            "ldrb %[byte], [%[tables], %[places]]\n"
            "adds %[sum], %[sum], %[byte]"
            : [sum] "+&l"(sum), [places] "+&l"(places), [byte] "=&l"(byte)
            : [tables] "l"(tables)
            : "cc", "memory");
    return sum;
}

#endif
