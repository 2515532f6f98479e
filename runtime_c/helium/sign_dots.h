/* hd_sign_dots by counting the bits of 16 bytes at once. */
#ifndef HD_HELIUM_SIGN_DOTS_H
#define HD_HELIUM_SIGN_DOTS_H

#include "words.h"

HD_INLINE uint32_t hd_add_popcount(uint32_t sum, uint32x4_t bits) {
    uint8x16_t counts = (uint8x16_t)bits;
    counts -= counts >> 1 & 0x55;
    counts = (counts & 0x33) + (counts >> 2 & 0x33);
    return vaddvaq_u8(sum, vshrq_n_u8(vmulq_n_u8(counts, 0x11), 4));
}

HD_INLINE void hd_sign_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const uint32_t *signs,
                            int32_t *dots) {
    uint32_t words = hd_word_count(matrix->columns), last = (words - 1) / 4 * 4;
    uint32_t present = words - last;
    uint32x4_t last_signs = vldrwq_z_u32(signs + last, vctp32q(present));
    uint32x4_t mask = hd_first_lanes(present - 1) | (hd_first_lanes(present) & signs[words]);
    for (size_t row = 0; row < count; row++) {
        uint32_t start = hd_row_start(matrix, first + row);
        uint32_t distance =
            hd_add_popcount(0, (hd_matrix_words(matrix, start + last, present) ^ last_signs) & mask);
        for (uint32_t word = 0; word < last; word += 4) {
            distance =
                hd_add_popcount(distance, hd_matrix_words(matrix, start + word, 4) ^ vld1q_u32(signs + word));
        }
        dots[row] = matrix->columns - 2 * (int32_t)distance;
    }
}

#endif
