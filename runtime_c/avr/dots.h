/* hd_dots by the tables that scalar/tables.h explains, in 8-bit and 16-bit arithmetic. */
#ifndef HD_AVR_DOTS_H
#define HD_AVR_DOTS_H

#include "bytes.h"

/* The table for the elements 0, 4, 8 and 12 from here. Returns the sum of their magnitudes. */
HD_FUNCTION uint8_t hd_make_table(const int8_t *four, uint8_t table[16]) {
    uint8_t none = 0, *next = table + 1;
    for (uint8_t bit = 0; bit < 16; bit = (uint8_t)(bit + 4)) {
        none = (uint8_t)(four[bit] < 0 ? none - four[bit] : none);
    }
    table[0] = none;
    for (uint8_t made = 1; made < 16; made = (uint8_t)(2 * made), four += 4) {
        const uint8_t *from = table;
        uint8_t element = (uint8_t)*four, left = made;
        do {
            *next++ = (uint8_t)(*from++ + element);
        } while (--left != 0);
    }
    return (uint8_t)(none + table[15]);
}

HD_INLINE uint16_t hd_look_up(const uint8_t *tables, uint8_t bits) {
    return (uint16_t)(tables[(uint8_t)(bits & 15)] + (tables + 16)[(uint8_t)(__builtin_avr_swap(bits) & 15)]);
}

HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    size_t words = hd_word_count(matrix->columns);
    uint8_t tables[128];
    for (size_t row = 0; row < count; row++) {
        dots[row] = 0;
    }
    for (size_t word = 0; word < words; word++, vector += 32) {
        uint32_t index = hd_row_start(matrix, first) + word;
        uint16_t magnitude = 0;
        for (uint8_t table = 0; table < 8; table++) {
            magnitude += hd_make_table(vector + table / 2 + table % 2 * 16, tables + 16 * table);
        }
        for (int32_t *dot = dots; dot < dots + count; dot++, index += words) {
            hd_bytes bits = hd_matrix_bytes(matrix, index);
            uint16_t sum = hd_look_up(tables, bits.bytes[0]) + hd_look_up(tables + 32, bits.bytes[1]) +
                           hd_look_up(tables + 64, bits.bytes[2]) + hd_look_up(tables + 96, bits.bytes[3]);
            *dot += (int16_t)(2 * sum - magnitude);
        }
    }
}

#endif
