/* hd_dots by the tables that scalar/tables.h explains. One gather looks up 16 nibbles, each in its own table,
 * and the 16 tables are made side by side: entry `n` of them all is one vector. */
#ifndef HD_HELIUM_DOTS_H
#define HD_HELIUM_DOTS_H

#include "words.h"

/* Gathers are assembly because GCC 12 does not know that its intrinsics for them read memory. */
HD_INLINE uint8x16_t hd_gather_bytes(const void *base, uint8x16_t offsets) {
    uint8x16_t found;
    __asm__("vldrb.u8 %q0, [%1, %q2]" : "=&w"(found) : "r"(base), "w"(offsets) : "memory");
    return found;
}

HD_INLINE uint32x4_t hd_gather_words(const void *base, uint32x4_t offsets) {
    uint32x4_t found;
    __asm__("vldrw.u32 %q0, [%1, %q2]" : "=&w"(found) : "r"(base), "w"(offsets) : "memory");
    return found;
}

/* The tables for the low or high nibbles of up to four words. Returns the sum of the elements' magnitudes.
 * Entries are made in the order of a Gray code, which needs five registers: GCC 12 loses some that it spills.
 */
HD_APART uint32_t hd_make_tables(const int8_t *elements, uint32_t words, uint8x16_t tables[16]) {
    const uint32x4_t offsets = {0, 32, 64, 96};
    uint32x4_t kept = hd_first_lanes(words);
    uint8x16_t four[4], entry = vdupq_n_u8(0);
    HD_UNROLL for (unsigned bit = 0; bit < 4; bit++) {
        four[bit] = (uint8x16_t)(hd_gather_words(elements + 4 * bit, offsets & kept) & kept);
    }
    HD_UNROLL for (unsigned bit = 0; bit < 4; bit++) {
        entry -= (uint8x16_t)vminq_s8((int8x16_t)four[bit], vdupq_n_s8(0));
        __asm__("" : "+w"(entry));
    }
    tables[0] = entry;
    HD_UNROLL for (unsigned step = 1; step < 16; step++) {
        unsigned nibble = step ^ step >> 1, bit = (unsigned)__builtin_ctz(step);
        entry = nibble >> bit & 1 ? entry + four[bit] : entry - four[bit];
        __asm__("" : "+w"(entry));
        tables[nibble] = entry;
    }
    return vaddvq_u8(tables[0] + tables[15]);
}

/* Add to each dot the entries that up to four words of its row choose. Returns as hd_make_tables. */
HD_INLINE uint32_t hd_add_entries(const hd_bit_matrix *matrix, uint32_t index, size_t count,
                                  const int8_t *elements, uint32_t words, int32_t *dots) {
    uint8x16_t low_tables[16], high_tables[16], low = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8x16_t lanes = vshlq_n_u8(low, 4);
    uint32_t magnitude =
        hd_make_tables(elements, words, low_tables) + hd_make_tables(elements + 16, words, high_tables);
    for (size_t row = 0; row < count; row++) {
        uint8x16_t bits = (uint8x16_t)hd_matrix_words(matrix, index + hd_row_start(matrix, row), words);
        uint32_t sum = (uint32_t)dots[row];
        low = vsliq_n_u8(low, bits, 4);
        sum = vaddvaq_u8(sum, hd_gather_bytes(low_tables, low));
        sum = vaddvaq_u8(sum, hd_gather_bytes(high_tables, vsriq_n_u8(bits, lanes, 4)));
        dots[row] = (int32_t)sum;
    }
    return magnitude;
}

HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    uint32_t words = hd_word_count(matrix->columns), start = hd_row_start(matrix, first), magnitude = 0,
             word = 0;
    for (size_t row = 0; row < count; row += 4) {
        vst1q_s32(dots + row, vdupq_n_s32(0));
    }
    for (; word + 4 <= words; word += 4) {
        magnitude += hd_add_entries(matrix, start + word, count, vector + 32 * word, 4, dots);
    }
    if (word < words) {
        magnitude += hd_add_entries(matrix, start + word, count, vector + 32 * word, words % 4, dots);
    }
    for (size_t row = 0; row < count; row += 4) {
        vst1q_s32(dots + row, 2 * vld1q_s32(dots + row) - (int32_t)magnitude);
    }
}

#endif
