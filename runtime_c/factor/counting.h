/* The population counts that FactorHD spends its time in. */
#ifndef HD_FACTOR_COUNTING_H
#define HD_FACTOR_COUNTING_H

#include "../bits.h"

#if defined(__POPCNT__) || defined(__aarch64__) || defined(__riscv_zbb)
#define HD_COUNTS_BITS 1
#else
#define HD_COUNTS_BITS 0
#endif

/* Without an instruction for it, two words share the second half of the count. */
HD_INLINE int32_t hd_ones_in_two(uint32_t first, uint32_t second) {
#if HD_COUNTS_BITS
    return __builtin_popcount(first) + __builtin_popcount(second);
#else
    const uint32_t odd = UINT32_C(0x55555555), pairs = UINT32_C(0x33333333), nibbles = UINT32_C(0x0F0F0F0F);
    first -= (first >> 1) & odd;
    second -= (second >> 1) & odd;
    first = (first & pairs) + ((first >> 2) & pairs) + (second & pairs) + ((second >> 2) & pairs);
    return (int32_t)((((first & nibbles) + ((first >> 4) & nibbles)) * UINT32_C(0x01010101)) >> 24);
#endif
}

HD_FUNCTION int32_t hd_common(const uint32_t *left, const uint32_t *right, size_t words) {
    int32_t count = 0;
    for (size_t word = 0; word < words; word++) {
        count += hd_ones_in_two(left[word] & right[word], 0);
    }
    return count;
}

HD_INLINE int32_t hd_distance_in(const hd_bit_matrix *matrix, uint32_t start, const uint32_t *key,
                                 const uint32_t *mask, size_t words) {
    int32_t distance = 0;
    const uint32_t *end = key + words, *paired = key + (HD_COUNTS_BITS ? 0 : words / 2 * 2);
#if defined(__clang__)
#pragma clang loop unroll(disable) /* unrolled, it runs out of registers for its constants */
#endif
    for (; key != paired; key += 2, mask += 2, start += 2) {
        distance += hd_ones_in_two((hd_matrix_word(matrix, start) ^ key[0]) & mask[0],
                                   (hd_matrix_word(matrix, start + 1) ^ key[1]) & mask[1]);
    }
    for (; key != end; key++, mask++, start++) {
        distance += hd_ones_in_two((hd_matrix_word(matrix, start) ^ *key) & *mask, 0);
    }
    return distance;
}

/* How many bits under `mask` differ between `key` and the row of the matrix that begins at word `start`. */
HD_FUNCTION int32_t hd_row_distance(const hd_bit_matrix *matrix, uint32_t start, const uint32_t *key,
                                    const uint32_t *mask, size_t words) {
    /* Two copies of the loop, neither of which asks where its words come from. */
    const hd_bit_matrix seeded = {0, 0, matrix->seed, NULL};
    if (matrix->stored) {
        const hd_bit_matrix row = {0, 0, 0, matrix->stored + start};
        return hd_distance_in(&row, 0, key, mask, words);
    }
    return hd_distance_in(&seeded, start, key, mask, words);
}

#endif
