/* Matrices of +1 and -1, one bit an element.
 *
 * A row is a run of 32-bit words, and a set bit is +1. Within a word, column 4 * i + j is bit 8 * j + i,
 * so (word >> i) & 0x01010101 lines up with four consecutive bytes of a vector. Bits past the last column
 * mean nothing: a vector is padded with zeros to a whole number of words. */
#ifndef HD_BITS_H
#define HD_BITS_H

#include "base.h"

/* The low bit of each byte. Times a byte, it puts that byte in all four lanes of a word. */
#define HD_LANES UINT32_C(0x01010101)

typedef struct {
    int32_t rows, columns, seed;
    const uint32_t *stored; /* NULL when the words come from the seed */
} hd_bit_matrix;

HD_INLINE size_t hd_word_count(int32_t columns) {
    return (size_t)((columns + 31) >> 5);
}

/* Which bit of its word holds a column, from 0 to 31. */
HD_INLINE unsigned hd_column_bit(unsigned column) {
    return 8 * (column & 3) + (column >> 2);
}

#define HD_WEYL UINT32_C(0x9E3779B9)
#define HD_MIX_1 UINT32_C(0x85EBCA6B)
#define HD_MIX_2 UINT32_C(0xC2B2AE35)

/* Random words by position: MurmurHash3's finalizer over a Weyl sequence. */
HD_INLINE uint32_t hd_seeded_word(int32_t seed, uint32_t counter) {
    uint32_t mixed = counter * HD_WEYL + (uint32_t)seed;
    mixed = (mixed ^ (mixed >> 16)) * HD_MIX_1;
    mixed = (mixed ^ (mixed >> 13)) * HD_MIX_2;
    return mixed ^ (mixed >> 16);
}

/* Word `index` of the matrix, counting along its rows. */
HD_INLINE uint32_t hd_matrix_word(const hd_bit_matrix *matrix, uint32_t index) {
    return matrix->stored ? HD_READ_U32(matrix->stored + index) : hd_seeded_word(matrix->seed, index);
}

/* The index of a row's first word. */
HD_INLINE uint32_t hd_row_start(const hd_bit_matrix *matrix, size_t row) {
    return (uint32_t)row * (uint32_t)hd_word_count(matrix->columns);
}

/* How many bits are set in each nibble. */
HD_INLINE uint32_t hd_nibble_counts(uint32_t bits) {
    bits -= (bits >> 1) & UINT32_C(0x55555555);
    return (bits & UINT32_C(0x33333333)) + ((bits >> 2) & UINT32_C(0x33333333));
}

HD_INLINE int32_t hd_popcount(uint32_t bits) {
    uint32_t counts = hd_nibble_counts(bits);
    return (int32_t)((((counts + (counts >> 4)) & 15 * HD_LANES) * HD_LANES) >> 24);
}

HD_INLINE void hd_pad_vector(int8_t *vector, size_t length) {
    for (; length % 32 != 0; length++) {
        vector[length] = 0;
    }
}

#endif
