/* hd_dots by table, a column of words at a time. The architecture gives hd_look_up. */
#ifndef HD_SCALAR_DOTS_H
#define HD_SCALAR_DOTS_H

#include "tables.h"

/* Take 16 columns, or 32, of the words from `index` down. Returns as hd_make_tables. */
HD_INLINE int32_t hd_add_entries(const hd_bit_matrix *matrix, uint32_t index, size_t count,
                                 const int8_t *elements, unsigned halves, int32_t *dot) {
    hd_tables made, *tables = &made;
    const int32_t *end = dot + count;
    int32_t magnitude = hd_make_tables(elements, halves, tables);
    HD_OPAQUE(tables);
    do {
        uint32_t bits = hd_matrix_word(matrix, index);
        int32_t sum = hd_look_up(tables, 0, bits, *dot);
        *dot++ = halves == 2 ? hd_look_up(tables, 1, bits, sum) : sum;
        HD_OPAQUE(dot);
        index += hd_row_start(matrix, 1);
    } while (dot != end);
    return magnitude;
}

HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    uint32_t halves = ((uint32_t)matrix->columns + 15) / 16, index = hd_row_start(matrix, first);
    int32_t magnitude = 0;
    for (size_t row = 0; row < count; row += 4) {
        dots[row] = dots[row + 1] = dots[row + 2] = dots[row + 3] = 0;
    }
    HD_ROLLED for (; halves >= 2; halves -= 2, vector += 32) {
        magnitude += hd_add_entries(matrix, index++, count, vector, 2, dots);
    }
    if (halves == 1) {
        magnitude += hd_add_entries(matrix, index, count, vector, 1, dots);
    }
    for (size_t row = 0; row < count; row++) {
        dots[row] = 2 * dots[row] - magnitude;
    }
}

#endif
