/* Dot products with a tall matrix that has been rearranged in RAM, as the host library does at load.
 *
 * A stripe is as many rows as a vector has bytes, stored as byte 0 of each row, then byte 1, and so on.
 * One shuffle then looks a nibble of every row up in one of the tables that scalar/tables.h explains. */
#ifndef HD_SIMD_STRIPES_H
#define HD_SIMD_STRIPES_H

#include "../bits.h"

#define HD_STRIPE HD_VECTOR_BYTES
#define HD_FEWEST_STRIPED_ROWS 64 /* with fewer, making the tables does not pay */
#define HD_STRIPED (-1)           /* the seed of a matrix whose `stored` is in stripes */
#define HD_STRIPE_WORDS 32        /* their entries add up within 16 bits */

typedef uint16_t hd_halves __attribute__((vector_size(HD_VECTOR_BYTES), may_alias, aligned(1)));

typedef int8_t hd_lanes __attribute__((vector_size(HD_VECTOR_BYTES), may_alias, aligned(1)));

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

/* Make 128 bytes of tables for each word of elements, and return the sum of their magnitudes. */
HD_INLINE int32_t hd_make_tables(const int8_t *elements, size_t words, int8_t *tables) {
    int32_t magnitude = 0;
    int8_t counting[64];
    for (int8_t i = 0; i < 64; i++) {
        counting[i] = i;
    }
    for (const int8_t *half = elements; half != elements + 32 * words; half += 16) {
        HD_UNROLL for (unsigned part = 0; part < 64; part += HD_VECTOR_BYTES, tables += HD_VECTOR_BYTES) {
            hd_lanes place = *(const hd_lanes *)(counting + part), entries = {0};
            HD_UNROLL for (int8_t bit = 0; bit < 4; bit++) {
                hd_lanes element = (hd_lanes)hd_shuffle(half, (hd_vector)((place >> 4) + (int8_t)(4 * bit)));
                hd_lanes chosen = (hd_lanes)((place >> bit & 1) != 0), negative = (hd_lanes)(element < 0);
                entries = (hd_lanes)((hd_halves)entries +
                                     (hd_halves)(((element ^ negative) - negative) & (chosen ^ negative)));
            }
            *(hd_lanes *)tables = entries;
        }
    }
    for (size_t i = 0; i < 32 * words; i++) {
        magnitude += hd_abs(elements[i]);
    }
    return magnitude;
}

HD_INLINE void hd_add_stripe(const hd_halves *bytes, const int8_t *tables, size_t words, int32_t magnitude,
                             int32_t *dots) {
    hd_halves both = {0}, odd = {0}; /* `both` adds the even bytes and 256 times the odd ones */
    uint16_t sums[HD_STRIPE];
    for (size_t word = 0; word < words; word++) {
        HD_UNROLL for (unsigned byte = 0; byte < 4; byte++) {
            hd_halves bits = *bytes++;
            hd_halves low = (hd_halves)hd_shuffle(tables + 128 * word + 16 * byte, (hd_vector)bits);
            hd_halves high =
                (hd_halves)hd_shuffle(tables + 128 * word + 16 * (4 + byte), (hd_vector)(bits >> 4));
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
    int8_t tables[128 * HD_STRIPE_WORDS] __attribute__((aligned(64)));
    __builtin_memset(dots, 0, (count + HD_STRIPE - 1) / HD_STRIPE * HD_STRIPE * sizeof *dots);
    for (size_t done = 0; done < all_words; done += HD_STRIPE_WORDS) {
        size_t words = hd_min_size(all_words - done, HD_STRIPE_WORDS);
        int32_t magnitude = hd_make_tables(vector + 32 * done, words, tables);
        for (size_t row = 0; row < count; row += HD_STRIPE) {
            const uint32_t *stripe = matrix->stored + (first + row) * all_words + done * HD_STRIPE;
            hd_add_stripe((const hd_halves *)stripe, tables, words, magnitude, dots + row);
        }
    }
}

#endif
