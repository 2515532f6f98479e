/* The definition of hd_dots. */
#ifndef HD_PORTABLE_DOTS_H
#define HD_PORTABLE_DOTS_H

#include "../bits.h"

/* The dot products of a padded vector with `count` rows from `first` on. Both `first` and the room in `dots`
 * are multiples of HD_CHUNK, and `count` is from 1 to HD_CHUNK. */
HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    for (size_t row = 0; row < count; row++) {
        int32_t dot = 0;
        for (size_t word = 0; word < hd_word_count(matrix->columns); word++) {
            uint32_t bits = hd_matrix_word(matrix, hd_row_start(matrix, first + row) + (uint32_t)word);
            for (unsigned column = 0; column < 32; column++) {
                int32_t value = vector[32 * word + column];
                dot += (bits >> hd_column_bit(column)) & 1 ? value : -value;
            }
        }
        dots[row] = dot;
    }
}

#endif
