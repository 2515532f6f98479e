/* The definition of hd_accumulate. */
#ifndef HD_PORTABLE_ACCUMULATE_H
#define HD_PORTABLE_ACCUMULATE_H

#include "../items.h"

/* To each column's sum, add the magnitude of every amount whose sign is that of its row there. There is at
 * least one item, and the sums are padded like a vector. */
HD_INLINE void hd_accumulate(const hd_bit_matrix *matrix, const hd_items *items, int32_t *sums) {
    for (const hd_item *item = items->list; item < items->list + items->count; item++) {
        for (size_t word = 0; word < hd_word_count(matrix->columns); word++) {
            uint32_t bits = hd_matrix_word(matrix, item->start + (uint32_t)word);
            for (unsigned column = 0; column < 32; column++) {
                if (((bits >> hd_column_bit(column)) & 1) == (uint32_t)(item->amount > 0)) {
                    sums[32 * word + column] += hd_abs(item->amount);
                }
            }
        }
    }
}

#endif
