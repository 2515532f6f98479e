/* Four words of a matrix at once. */
#ifndef HD_HELIUM_WORDS_H
#define HD_HELIUM_WORDS_H

#include <arm_mve.h>

#include "../bits.h"

/* The `count` words from `index` on, at most four. The other lanes may hold anything. */
HD_INLINE uint32x4_t hd_matrix_words(const hd_bit_matrix *matrix, uint32_t index, uint32_t count) {
    uint32x4_t mixed = {0, 1, 2, 3}; /* not VIDUP, whose write-back GCC 12 overlooks */
    if (matrix->stored) {
        return count == 4 ? vld1q_u32(matrix->stored + index)
                          : vldrwq_z_u32(matrix->stored + index, vctp32q(count));
    }
    mixed = (mixed + index) * HD_WEYL + (uint32_t)matrix->seed;
    mixed = (mixed ^ mixed >> 16) * HD_MIX_1;
    mixed = (mixed ^ mixed >> 13) * HD_MIX_2;
    return mixed ^ mixed >> 16;
}

/* All bits set in the first `count` lanes, and none in the others. */
HD_INLINE uint32x4_t hd_first_lanes(uint32_t count) {
    const int32x4_t lanes = {0, 1, 2, 3};
    return (uint32x4_t)((lanes - (int32_t)count) >> 31);
}

#endif
