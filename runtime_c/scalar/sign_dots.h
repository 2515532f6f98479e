/* hd_sign_dots without a popcount instruction. A carry-save adder turns three words into two, whose counts
 * then share the last steps of the reduction. */
#ifndef HD_SCALAR_SIGN_DOTS_H
#define HD_SCALAR_SIGN_DOTS_H

#include "../bits.h"

HD_INLINE uint32_t hd_popcount_three(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t counts = hd_nibble_counts(a ^ b ^ c) + 2 * hd_nibble_counts((a & b) | ((a ^ b) & c));
    return ((counts & 15 * HD_LANES) + (counts >> 4 & 15 * HD_LANES)) * HD_LANES >> 24;
}

HD_INLINE void hd_sign_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const uint32_t *signs,
                            int32_t *dots) {
    uint32_t last = (uint32_t)hd_word_count(matrix->columns) - 1;
    for (size_t row = 0; row < count; row++) {
        uint32_t start = hd_row_start(matrix, first + row), word = 0, distance = 0, rest[3] = {0, 0, 0};
        for (; word + 3 <= last; word += 3) {
            distance += hd_popcount_three(hd_matrix_word(matrix, start + word) ^ signs[word],
                                          hd_matrix_word(matrix, start + word + 1) ^ signs[word + 1],
                                          hd_matrix_word(matrix, start + word + 2) ^ signs[word + 2]);
        }
        for (uint32_t i = 0; i < last % 3; i++) {
            rest[i] = hd_matrix_word(matrix, start + word + i) ^ signs[word + i];
        }
        rest[2] = (hd_matrix_word(matrix, start + last) ^ signs[last]) & signs[last + 1];
        dots[row] = matrix->columns - 2 * (int32_t)(distance + hd_popcount_three(rest[0], rest[1], rest[2]));
    }
}

#endif
