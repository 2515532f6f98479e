#ifndef HD_PORTABLE_ACCUMULATE_H
#define HD_PORTABLE_ACCUMULATE_H

#include "../bits.h"

/* Add `count` rows, each times its amount (within +-255), to sums that are padded like a vector. */
HD_FUNCTION void hd_accumulate(const hd_bit_matrix *matrix, const uint32_t *rows, const int16_t *amounts,
                               size_t count, int32_t *sums) {
    size_t words = hd_word_count(matrix->columns);
    for (size_t item = 0; item < count; item++) {
        int32_t amount = amounts[item];
        for (size_t word = 0; word < words; word++) {
            uint32_t bits = hd_matrix_word(matrix, rows[item] * (uint32_t)words + (uint32_t)word);
            for (unsigned column = 0; column < 32; column++) {
                sums[32 * word + column] += (bits >> hd_column_bit(column)) & 1 ? amount : -amount;
            }
        }
    }
}

#endif
