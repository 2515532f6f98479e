/* Dot products with a tall matrix that has been rearranged in RAM, as the host library does at load.
 *
 * A stripe is as many rows as a vector has bytes, stored as byte 0 of each row, then byte 1, and so on.
 * One shuffle then looks a nibble of every row up in a table of scalar/tables.h. */
#ifndef HD_SIMD_STRIPES_H
#define HD_SIMD_STRIPES_H

#include "../scalar/tables.h"

#define HD_STRIPE HD_VECTOR_BYTES
#define HD_FEWEST_STRIPED_ROWS 64 /* with fewer, making the tables does not pay */
#define HD_STRIPED (-1)           /* the seed of a matrix whose `stored` is in stripes */
#define HD_STRIPE_WORDS 32        /* their entries add up within 16 bits */

typedef uint16_t hd_halves __attribute__((vector_size(HD_VECTOR_BYTES), may_alias, aligned(1)));

/* `stripes` has room for the rows, rounded up to whole stripes. */
HD_FUNCTION void hd_make_stripes(const hd_bit_matrix *matrix, uint8_t *stripes) {
    size_t words = hd_word_count(matrix->columns);
    for (size_t row = 0; row < (size_t)matrix->rows; row++) {
        /* The first half of the rows take the even bytes, so that 16-bit lanes come out in order. */
        uint8_t *lane =
            stripes + row / HD_STRIPE * HD_STRIPE * 4 * words + 2 * row % HD_STRIPE + 2 * row / HD_STRIPE % 2;
        for (size_t word = 0; word < words; word++) {
            uint32_t bits = hd_matrix_word(matrix, hd_row_start(matrix, row) + (uint32_t)word);
            for (size_t byte = 0; byte < 4; byte++) {
                lane[(4 * word + byte) * HD_STRIPE] = (uint8_t)(bits >> 8 * byte);
            }
        }
    }
}

HD_INLINE void hd_add_stripe(const hd_halves *bytes, const hd_tables *tables, size_t words, int32_t magnitude,
                             int32_t *dots) {
    hd_halves both = {0}, odd = {0}; /* `both` adds the even bytes and 256 times the odd ones */
    uint16_t sums[HD_STRIPE];
    for (size_t word = 0; word < words; word++) {
        HD_UNROLL for (unsigned byte = 0; byte < 4; byte++) {
            hd_halves bits = *bytes++;
            hd_halves low =
                (hd_halves)hd_shuffle(tables[word].entries + 4 * byte, (hd_vector)(bits & 0x0F0F));
            hd_halves high =
                (hd_halves)hd_shuffle(tables[word].entries + 4 * (4 + byte), (hd_vector)(bits >> 4 & 0x0F0F));
            both += low + high;
            odd += (low >> 8) + (high >> 8);
        }
    }
    *(hd_halves *)sums = both - (odd << 8);
    *(hd_halves *)(sums + HD_STRIPE / 2) = odd;
    for (unsigned row = 0; row < HD_STRIPE; row++) {
        dots[row] += 2 * sums[row] - magnitude;
    }
}

/* As hd_dots. */
HD_FUNCTION void hd_striped_dots(const hd_bit_matrix *matrix, size_t first, size_t count,
                                 const int8_t *vector, int32_t *dots) {
    size_t all_words = hd_word_count(matrix->columns);
    hd_tables tables[HD_STRIPE_WORDS];
    __builtin_memset(dots, 0, (count + HD_STRIPE - 1) / HD_STRIPE * HD_STRIPE * sizeof *dots);
    for (size_t done = 0; done < all_words; done += HD_STRIPE_WORDS) {
        size_t words = hd_min_size(all_words - done, HD_STRIPE_WORDS);
        int32_t magnitude = 0;
        for (size_t word = 0; word < words; word++) {
            magnitude += hd_make_tables(vector + 32 * (done + word), 2, &tables[word]);
        }
        for (size_t row = 0; row < count; row += HD_STRIPE) {
            const uint32_t *stripe = matrix->stored + (first + row) * all_words + done * HD_STRIPE;
            hd_add_stripe((const hd_halves *)stripe, tables, words, magnitude, dots + row);
        }
    }
}

#endif
