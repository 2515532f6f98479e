/* The core of simd/dots.h in AVX2. A word, shifted by 0 to 7 in eight lanes, has its columns in order in
 * their low bits, and those pick the elements to add. The dot product is twice that sum, less the sum of all
 * elements. */
#ifndef HD_X86_FOUR_DOTS_H
#define HD_X86_FOUR_DOTS_H

#include <immintrin.h>

#include "../bits.h"

#define HD_BLOCK_WORDS 256 /* their pairs of elements add up within 16 bits */

typedef int32_t hd_four __attribute__((vector_size(16)));

HD_INLINE __m256i hd_chosen_pairs(uint32_t bits, __m256i elements) {
    __m256i shifted =
        _mm256_srlv_epi32(_mm256_set1_epi32((int32_t)bits), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_maddubs_epi16(_mm256_and_si256(shifted, _mm256_set1_epi8(1)), elements);
}

/* The dot products of the four rows that start at these words, over the words from `word` to `end`. */
HD_INLINE hd_four hd_four_dots(const hd_bit_matrix *matrix, const uint32_t starts[4], size_t word, size_t end,
                               const int8_t *vector) {
    __m256i all = _mm256_setzero_si256(), sums[4] = {all, all, all, all};
    for (; word < end; word++) {
        __m256i elements = _mm256_loadu_si256((const __m256i *)vector + word);
        all = _mm256_add_epi16(all, hd_chosen_pairs(UINT32_MAX, elements));
        HD_UNROLL for (unsigned i = 0; i < 4; i++) {
            uint32_t bits = hd_matrix_word(matrix, starts[i] + (uint32_t)word);
            sums[i] = _mm256_add_epi16(sums[i], hd_chosen_pairs(bits, elements));
        }
    }
    HD_UNROLL for (unsigned i = 0; i < 4; i++) {
        sums[i] = _mm256_madd_epi16(_mm256_sub_epi16(_mm256_add_epi16(sums[i], sums[i]), all),
                                    _mm256_set1_epi16(1));
    }
    all = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
    return (hd_four)_mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
}

#endif
