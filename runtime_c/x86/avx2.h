/* The operations that simd/ needs, in AVX2. */
#ifndef HD_X86_AVX2_H
#define HD_X86_AVX2_H

#include <immintrin.h>

#include "../base.h"

#define HD_VECTOR_BYTES 32
typedef __m256i hd_vector;

/* Look the low nibble of each byte up in a table of 16 bytes. */
HD_INLINE hd_vector hd_shuffle(const void *table, hd_vector nibbles) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)),
                               _mm256_and_si256(nibbles, _mm256_set1_epi8(15)));
}

/* In lane `i`, elements `i` to `i + 3`. It may read 16 bytes further. */
HD_INLINE hd_vector hd_sliding_fours(const int8_t *elements) {
    return hd_shuffle(elements, _mm256_setr_epi32(0x03020100, 0x04030201, 0x05040302, 0x06050403, 0x07060504,
                                                  0x08070605, 0x09080706, 0x0A090807));
}

/* Add to each lane the dot product of its four elements with four weights, all within +-127. One factor has
 * to be unsigned, so the elements' signs move to the weights. Two products then never saturate 16 bits. */
HD_INLINE hd_vector hd_add_four_products(hd_vector sums, hd_vector elements, uint32_t weights) {
    hd_vector signed_weights = _mm256_sign_epi8(_mm256_set1_epi32((int32_t)weights), elements);
    hd_vector pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(elements), signed_weights);
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

#endif
