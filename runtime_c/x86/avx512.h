/* The operations of avx2.h, in AVX-512 with VBMI and VNNI. */
#ifndef HD_X86_AVX512_H
#define HD_X86_AVX512_H

#include <immintrin.h>

#include "../base.h"

#define HD_VECTOR_BYTES 64
typedef __m512i hd_vector;

/* The masked forms, with no lane masked, keep GCC 12 from warning about its own headers. */
HD_INLINE hd_vector hd_shuffle(const void *table, hd_vector nibbles) {
    /* VPERMB reads six bits, so with the table four times over, the high nibbles need no clearing. */
    hd_vector tables = _mm512_maskz_broadcast_i32x4(0xFFFF, _mm_loadu_si128((const __m128i *)table));
    return _mm512_maskz_permutexvar_epi8(UINT64_MAX, nibbles, tables);
}

HD_INLINE hd_vector hd_sliding_fours(const int8_t *elements) {
    hd_vector lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    hd_vector order =
        _mm512_add_epi32(_mm512_mullo_epi32(lanes, _mm512_set1_epi8(1)), _mm512_set1_epi32(0x03020100));
    return _mm512_maskz_permutexvar_epi8(
        UINT64_MAX, order, _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)elements)));
}

HD_INLINE hd_vector hd_add_four_products(hd_vector sums, hd_vector elements, uint32_t weights) {
    hd_vector all = _mm512_set1_epi32((int32_t)weights);
    hd_vector signed_weights =
        _mm512_mask_sub_epi8(all, _mm512_movepi8_mask(elements), _mm512_setzero_si512(), all);
    return _mm512_dpbusd_epi32(sums, _mm512_abs_epi8(elements), signed_weights);
}

#endif
