/* The operations of x86/avx2.h, in NEON, with SDOT where the compiler is told that the core has it. */
#ifndef HD_NEON_NEON_H
#define HD_NEON_NEON_H

#include <arm_neon.h>

#include "../base.h"

#define HD_VECTOR_BYTES 16
typedef int32x4_t hd_vector;

HD_INLINE hd_vector hd_shuffle(const void *table, hd_vector nibbles) {
    return (hd_vector)vqtbl1q_u8(vld1q_u8((const uint8_t *)table), (uint8x16_t)nibbles & 15);
}

HD_INLINE hd_vector hd_sliding_fours(const int8_t *elements) {
    const hd_vector order = {0x03020100, 0x04030201, 0x05040302, 0x06050403};
    return hd_shuffle(elements, order);
}

HD_INLINE hd_vector hd_add_four_products(hd_vector sums, hd_vector elements, uint32_t weights) {
    int8x16_t x = (int8x16_t)elements, w = (int8x16_t)vdupq_n_u32(weights);
#if defined(__ARM_FEATURE_DOTPROD)
    return vdotq_s32(sums, x, w);
#else
    return vpadalq_s16(sums, vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(w)), vmull_high_s8(x, w)));
#endif
}

#endif
