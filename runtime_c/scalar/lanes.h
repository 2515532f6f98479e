/* Adding rows up in byte lanes: a shift, a mask and a multiply-add serve four columns. */
#ifndef HD_SCALAR_LANES_H
#define HD_SCALAR_LANES_H

#include "../items.h"

HD_INLINE void hd_add_in_lanes(const hd_bit_matrix *matrix, const hd_items *items, int32_t *sums) {
    const hd_item *end = items->list + items->count;
    uint32_t mask = HD_LANES;
    HD_OPAQUE(mask); /* with the mask in a register, Arm shifts for nothing */
    for (size_t word = 0; word < hd_word_count(matrix->columns); word++, sums += 32) {
        const hd_item *item = items->list;
        uint32_t lanes[8];
        HD_UNROLL for (unsigned quad = 0; quad < 8; quad++) {
            lanes[quad] = items->debt * HD_LANES;
        }
        do {
            uint32_t bits = hd_matrix_word(matrix, item->start + (uint32_t)word);
            HD_UNROLL for (unsigned quad = 0; quad < 8; quad++) {
                lanes[quad] += (bits >> quad & mask) * (uint32_t)item->amount;
            }
        } while (++item != end);
        HD_UNROLL for (unsigned quad = 0; quad < 8; quad++) {
            HD_UNROLL for (unsigned lane = 0; lane < 4; lane++) {
                sums[4 * quad + lane] += (uint8_t)(lanes[quad] >> 8 * lane);
            }
        }
    }
}

#endif
