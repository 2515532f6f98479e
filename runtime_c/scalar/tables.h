/* Dot products by table.
 *
 * A nibble of a row holds the signs of four elements. The magnitudes of the elements whose own sign it
 * matches add up to at most 4 * 63, which fits a byte, and the dot product is twice that sum less all four
 * magnitudes. So a table of 16 bytes answers for four columns, and eight tables for a word. */
#ifndef HD_SCALAR_TABLES_H
#define HD_SCALAR_TABLES_H

#include "../bits.h"

/* Bytes, in words so that they are made four at a time. The low nibble of a word's byte `j` has table `j`,
 * and its high nibble table `4 + j`. */
typedef struct {
    uint32_t entries[8 * 4];
} hd_tables;

/* Make the tables for one or two halves of 16 elements, and return the sum of their magnitudes. */
HD_APART int32_t hd_make_tables(const int8_t *elements, unsigned halves, hd_tables *tables) {
    uint32_t magnitude = 0, *entries = tables->entries, lanes = HD_LANES;
    HD_OPAQUE(lanes); /* one multiplication is shorter than its shifts */
    for (const int8_t *half = elements; half != elements + 16 * halves; half += 16) {
        HD_ROLLED for (const int8_t *four = half; four != half + 4; four++, entries += 4) {
            int32_t a = four[0], b = four[4], c = four[8], d = four[12];
            uint32_t none = (uint32_t)-((a & a >> 31) + (b & b >> 31) + (c & c >> 31) + (d & d >> 31));
            uint32_t pair = none + ((none + (uint32_t)a) << 8),
                     first = pair + ((pair + (uint32_t)b * (lanes >> 16)) << 16);
            uint32_t second = first + (uint32_t)c * lanes, step = (uint32_t)d * lanes;
            entries[0] = first;
            entries[1] = second;
            entries[2] = first + step;
            entries[3] = second + step;
            magnitude += none + ((second + step) >> 24);
        }
    }
    return (int32_t)magnitude;
}

#endif
