/* Matrices of +1 and -1, one bit an element.
 *
 * A row is a run of 32-bit words, and a set bit is +1. Within a word, column 4 * i + j is bit 8 * j + i,
 * so (word >> i) & 0x01010101 lines up with four consecutive bytes of a vector. Bits past the last column
 * mean nothing: a vector is padded with zeros to a whole number of words. */
#ifndef HD_BITS_H
#define HD_BITS_H

#include "base.h"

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

/* Random words by position: MurmurHash3's finalizer over a Weyl sequence. */
HD_INLINE uint32_t hd_seeded_word(int32_t seed, uint32_t counter) {
    uint32_t mixed = counter * UINT32_C(0x9E3779B9) + (uint32_t)seed;
    mixed = (mixed ^ (mixed >> 16)) * UINT32_C(0x85EBCA6B);
    mixed = (mixed ^ (mixed >> 13)) * UINT32_C(0xC2B2AE35);
    return mixed ^ (mixed >> 16);
}

/* Word `index` of the matrix, counting along its rows. */
HD_INLINE uint32_t hd_matrix_word(const hd_bit_matrix *matrix, uint32_t index) {
    return matrix->stored ? HD_READ_U32(matrix->stored + index) : hd_seeded_word(matrix->seed, index);
}

HD_INLINE void hd_pad_vector(int8_t *vector, size_t length) {
    for (; length % 32 != 0; length++) {
        vector[length] = 0;
    }
}

#endif
