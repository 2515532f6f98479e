/* The core of simd/dots.h in NEON. A test of a word against a different bit in each byte picks the elements
 * to add. The dot product is twice that sum, less the sum of all elements. */
#ifndef HD_NEON_FOUR_DOTS_H
#define HD_NEON_FOUR_DOTS_H

#include <arm_neon.h>

#include "../bits.h"

#define HD_BLOCK_WORDS 128 /* their fours of elements add up within 16 bits */

typedef int32x4_t hd_four;

HD_INLINE int16x8_t hd_add_chosen(int16x8_t sums, uint32_t bits, int8x16_t low, int8x16_t high) {
    const uint32x4_t masks = {HD_LANES, 2 * HD_LANES, 4 * HD_LANES, 8 * HD_LANES};
    int8x16_t all = (int8x16_t)vdupq_n_u32(bits);
    low &= (int8x16_t)vtstq_s8(all, (int8x16_t)masks);
    high &= (int8x16_t)vtstq_s8(all, (int8x16_t)(masks << 4));
    return vpadalq_s8(sums, low + high);
}

/* The dot products of the four rows that start at these words, over the words from `word` to `end`. */
HD_INLINE hd_four hd_four_dots(const hd_bit_matrix *matrix, const uint32_t starts[4], size_t word, size_t end,
                               const int8_t *vector) {
    int16x8_t all = vdupq_n_s16(0), sums[4] = {all, all, all, all};
    for (; word < end; word++) {
        int8x16_t low = vld1q_s8(vector + 32 * word), high = vld1q_s8(vector + 32 * word + 16);
        all = vpadalq_s8(all, low + high);
        HD_UNROLL for (unsigned i = 0; i < 4; i++) {
            sums[i] = hd_add_chosen(sums[i], hd_matrix_word(matrix, starts[i] + (uint32_t)word), low, high);
        }
    }
    return 2 * vpaddq_s32(vpaddq_s32(vpaddlq_s16(sums[0]), vpaddlq_s16(sums[1])),
                          vpaddq_s32(vpaddlq_s16(sums[2]), vpaddlq_s16(sums[3]))) -
           vaddlvq_s16(all);
}

#endif
