/* hd_dots with Zbb's popcount. A word's 32 elements, as two's complement, are seven planes of bits, which
 * stay in registers while the rows pass. */
#ifndef HD_RISCV_DOTS_H
#define HD_RISCV_DOTS_H

#include "../bits.h"

#define HD_ELEMENT_BITS 7

/* Swap the bits that `mask` selects in `low` with those `distance` higher in `high`. */
HD_INLINE void hd_swap_bits(uint32_t *high, uint32_t *low, unsigned distance, uint32_t mask) {
    uint32_t differing = (*high >> distance ^ *low) & mask;
    *high ^= differing << distance;
    *low ^= differing;
}

/* Transpose eight words of elements as 8 x 8 bits in each lane. That is just the order of a row's bits. */
HD_INLINE void hd_make_planes(const int8_t *elements, uint32_t planes[8]) {
    static const uint8_t masks[] = {0x55, 0x33, 0x0F};
    __builtin_memcpy(planes, __builtin_assume_aligned(elements, 4), 32);
    HD_UNROLL for (unsigned step = 0; step < 3; step++) {
        HD_UNROLL for (unsigned i = 0; i < 8; i++) {
            if ((i >> step & 1) == 0) {
                hd_swap_bits(&planes[i], &planes[i | 1u << step], 1u << step, masks[step] * HD_LANES);
            }
        }
    }
}

/* The sum of the elements where `bits` are set. */
HD_INLINE int32_t hd_subset_sum(const uint32_t planes[8], uint32_t bits) {
    int32_t sum = -__builtin_popcount(planes[HD_ELEMENT_BITS - 1] & bits);
    HD_UNROLL for (int plane = HD_ELEMENT_BITS - 2; plane >= 0; plane--) {
        sum = 2 * sum + __builtin_popcount(planes[plane] & bits);
    }
    return sum;
}

HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    uint32_t words = (uint32_t)hd_word_count(matrix->columns), planes[8];
    int32_t total = 0;
    for (size_t row = 0; row < count; row++) {
        dots[row] = 0;
    }
    for (uint32_t word = 0; word < words; word++) {
        uint32_t index = hd_row_start(matrix, first) + word;
        hd_make_planes(vector + 32 * word, planes);
        total += hd_subset_sum(planes, UINT32_MAX);
        for (int32_t *dot = dots; dot < dots + count; dot++, index += words) {
            *dot += hd_subset_sum(planes, hd_matrix_word(matrix, index));
        }
    }
    for (size_t row = 0; row < count; row++) {
        dots[row] = 2 * dots[row] - total;
    }
}

#endif
