/* The definition of hd_sign_dots. */
#ifndef HD_PORTABLE_SIGN_DOTS_H
#define HD_PORTABLE_SIGN_DOTS_H

#include "../bits.h"

/* As hd_dots, for a packed vector of +1 and -1. One more word after it masks its last word's columns. */
HD_INLINE void hd_sign_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const uint32_t *signs,
                            int32_t *dots) {
    size_t words = hd_word_count(matrix->columns);
    for (size_t row = 0; row < count; row++) {
        uint32_t index = hd_row_start(matrix, first + row);
        int32_t distance = 0;
        for (size_t word = 0; word < words; word++) {
            uint32_t differing = hd_matrix_word(matrix, index++) ^ signs[word];
            distance += hd_popcount(word + 1 < words ? differing : differing & signs[words]);
        }
        dots[row] = matrix->columns - 2 * distance;
    }
}

#endif
