#ifndef HD_PORTABLE_DOTS_H
#define HD_PORTABLE_DOTS_H

#include "../bits.h"

/* The dot products of a padded vector with `count` rows from `first` on. */
HD_FUNCTION void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                         int32_t *dots) {
    size_t words = hd_word_count(matrix->columns);
    for (size_t row = 0; row < count; row++) {
        int32_t dot = 0;
        for (size_t word = 0; word < words; word++) {
            uint32_t bits =
                hd_matrix_word(matrix, (uint32_t)(first + row) * (uint32_t)words + (uint32_t)word);
            for (unsigned column = 0; column < 32; column++) {
                int32_t value = vector[32 * word + column];
                dot += (bits >> hd_column_bit(column)) & 1 ? value : -value;
            }
        }
        dots[row] = dot;
    }
}

#endif
