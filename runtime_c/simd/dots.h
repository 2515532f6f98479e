/* hd_dots for four rows at a time, which share each load of the vector and one reduction. */
#ifndef HD_SIMD_DOTS_H
#define HD_SIMD_DOTS_H

#include "stripes.h"

HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    size_t words = hd_word_count(matrix->columns);
    if (matrix->seed == HD_STRIPED) {
        hd_striped_dots(matrix, first, count, vector, dots);
        return;
    }
    for (size_t row = 0; row < count; row += 4) {
        hd_four four = {0};
        uint32_t starts[4];
        HD_UNROLL for (unsigned i = 0; i < 4; i++) {
            starts[i] = hd_row_start(matrix, first + hd_min_size(row + i, count - 1));
        }
        for (size_t word = 0; word < words; word += HD_BLOCK_WORDS) {
            four += hd_four_dots(matrix, starts, word, hd_min_size(word + HD_BLOCK_WORDS, words), vector);
        }
        __builtin_memcpy(dots + row, &four, sizeof four);
    }
}

#endif
