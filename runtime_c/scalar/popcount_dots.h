/* hd_sign_dots where popcount is an instruction. Compilers vectorize it where that pays. */
#ifndef HD_SCALAR_POPCOUNT_DOTS_H
#define HD_SCALAR_POPCOUNT_DOTS_H

#include "../bits.h"

HD_INLINE void hd_sign_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const uint32_t *signs,
                            int32_t *dots) {
    size_t last = hd_word_count(matrix->columns) - 1;
    for (size_t row = 0; row < count; row++) {
        uint32_t start = hd_row_start(matrix, first + row);
        int32_t distance = __builtin_popcount((hd_matrix_word(matrix, start + (uint32_t)last) ^ signs[last]) &
                                              signs[last + 1]);
        for (size_t word = 0; word < last; word++) {
            distance += __builtin_popcount(hd_matrix_word(matrix, start + (uint32_t)word) ^ signs[word]);
        }
        dots[row] = matrix->columns - 2 * distance;
    }
}

#endif
