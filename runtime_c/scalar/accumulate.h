/* hd_accumulate on any 32-bit core. */
#ifndef HD_SCALAR_ACCUMULATE_H
#define HD_SCALAR_ACCUMULATE_H

#include "lanes.h"

HD_INLINE void hd_accumulate(const hd_bit_matrix *matrix, const hd_items *items, int32_t *sums) {
    hd_add_in_lanes(matrix, items, sums);
}

#endif
