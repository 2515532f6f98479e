/* The dot product of two runs of signed bytes, at any alignment. Most of a window's time goes here. */
#ifndef HD_BYTE_DOT_H
#define HD_BYTE_DOT_H

#include "base.h"

#if defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) && defined(__GNUC__) && !defined(HD_PORTABLE)
/* SXTB16 widens two of a word's bytes, and SMLAD adds two products. */
HD_INLINE int32_t hd_add_byte_products(int32_t total, const int8_t *a, const int8_t *b) {
    uint32_t x = hd_load_word(a, 0), y = hd_load_word(b, 0), even_x, even_y;
    __asm__("sxtb16 %3, %1;  sxtb16 %4, %2;  smlad %0, %3, %4, %0\n"
            "sxtb16 %1, %1, ror #8;  sxtb16 %2, %2, ror #8;  smlad %0, %1, %2, %0"
            : "+&r"(total), "+&r"(x), "+&r"(y), "=&r"(even_x), "=&r"(even_y));
    return total;
}
#else
HD_INLINE int32_t hd_add_byte_products(int32_t total, const int8_t *a, const int8_t *b) {
    return total + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}
#endif

HD_APART int32_t hd_byte_dot(const int8_t *a, const int8_t *b, size_t count) {
    int32_t total = 0;
    HD_ROLLED for (size_t rounds = count / 8; rounds > 0; rounds--, a += 8, b += 8) {
        total = hd_add_byte_products(hd_add_byte_products(total, a, b), a + 4, b + 4);
    }
    HD_ROLLED for (count %= 8; count > 0; count--) {
        total += *a++ * *b++;
    }
    return total;
}

#endif
