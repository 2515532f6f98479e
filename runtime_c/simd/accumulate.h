/* hd_accumulate in byte lanes, in the vector dialect of GCC and clang. A word, shifted by 0 to 7 in eight
 * lanes, has its columns in order in their low bits. */
#ifndef HD_SIMD_ACCUMULATE_H
#define HD_SIMD_ACCUMULATE_H

#include "../items.h"

#if defined(__AVX2__)
#define HD_PARTS 1
#else
#define HD_PARTS 2 /* vectors a word */
#endif

typedef uint32_t hd_part_words __attribute__((vector_size(32 / HD_PARTS)));
typedef uint16_t hd_part_halves __attribute__((vector_size(32 / HD_PARTS)));

HD_INLINE void hd_accumulate(const hd_bit_matrix *matrix, const hd_items *items, int32_t *sums) {
    static const union {
        uint32_t each[8];
        hd_part_words parts[HD_PARTS];
    } shifts = {{0, 1, 2, 3, 4, 5, 6, 7}};
    const hd_part_words zero = {0};
    const hd_item *end = items->list + items->count;
    for (size_t word = 0; word < hd_word_count(matrix->columns); word++, sums += 32) {
        hd_part_halves lanes[HD_PARTS];
        uint8_t done[32];
        HD_UNROLL for (unsigned part = 0; part < HD_PARTS; part++) {
            lanes[part] = (hd_part_halves)(zero + items->debt * HD_LANES);
        }
        for (const hd_item *item = items->list; item != end; item++) {
            hd_part_words bits = zero + hd_matrix_word(matrix, item->start + (uint32_t)word);
            HD_UNROLL for (unsigned part = 0; part < HD_PARTS; part++) {
                lanes[part] +=
                    (hd_part_halves)(bits >> shifts.parts[part] & HD_LANES) * (uint16_t)item->amount;
            }
        }
        __builtin_memcpy(done, lanes, sizeof done);
        for (unsigned column = 0; column < 32; column++) {
            sums[column] += done[column];
        }
    }
}

#endif
