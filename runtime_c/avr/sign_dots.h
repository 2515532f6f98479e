/* hd_sign_dots a byte at a time. */
#ifndef HD_AVR_SIGN_DOTS_H
#define HD_AVR_SIGN_DOTS_H

#include "bytes.h"

HD_INLINE uint8_t hd_byte_popcount(uint8_t bits) {
    bits = (uint8_t)(bits - ((uint8_t)(bits >> 1) & 0x55));
    bits = (uint8_t)((bits & 0x33) + ((uint8_t)(bits >> 2) & 0x33));
    return (uint8_t)((bits + __builtin_avr_swap(bits)) & 15);
}

HD_INLINE void hd_sign_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const uint32_t *signs,
                            int32_t *dots) {
    size_t words = hd_word_count(matrix->columns);
    uint32_t index = hd_row_start(matrix, first);
    for (size_t row = 0; row < count; row++) {
        uint16_t distance = 0; /* the query is in RAM, so it has fewer dimensions than that */
        for (size_t word = 0; word < words; word++) {
            hd_bytes differing = hd_matrix_bytes(matrix, index++);
            differing.word ^= signs[word];
            if (word + 1 == words) {
                differing.word &= signs[words];
            }
            distance +=
                (uint8_t)(hd_byte_popcount(differing.bytes[0]) + hd_byte_popcount(differing.bytes[1]) +
                          hd_byte_popcount(differing.bytes[2]) + hd_byte_popcount(differing.bytes[3]));
        }
        dots[row] = matrix->columns - 2 * (int32_t)distance;
    }
}

#endif
