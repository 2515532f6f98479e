/* Text to word counts.
 *
 * A word is a run of ASCII letters, digits and bytes above 127, with ASCII letters folded to lower case.
 * The punctuation and spaces of U+0080-00BF, U+2000-207F and U+3000-303F separate words too. */
#ifndef HD_TEXT_H
#define HD_TEXT_H

#include "sparse.h"

/* A slot is a word's id above six bits of count. */
#define HD_COUNT_BITS 6
#define HD_MAX_COUNT UINT32_C(63)

typedef struct {
    int32_t prefix, max_words;
    hd_ints hashes;
} hd_text;

/* The length of the separator that these `left` bytes start with, or 0 in a word. */
HD_INLINE size_t hd_separator_length(const uint8_t *bytes, size_t left) {
    unsigned first = bytes[0];
    if (first < 0x80) {
        return (first | 0x20) - 'a' >= 26 && first - '0' >= 10;
    }
    if (first == 0xC2) {
        return left >= 2 && bytes[1] >> 6 == 2 ? 2 : 0;
    }
    if (left >= 3 && ((first == 0xE2 && bytes[1] >> 1 == 0x40) || (first == 0xE3 && bytes[1] == 0x80))) {
        return bytes[2] >> 6 == 2 ? 3 : 0;
    }
    return 0;
}

/* Count one more of word `id`, and return how many slots are now used. */
HD_INLINE size_t hd_text_tally(const hd_text *text, uint32_t id, uint32_t *slots, size_t used) {
    for (size_t i = 0; i < used; i++) {
        if (slots[i] >> HD_COUNT_BITS == id) {
            slots[i] += (slots[i] & HD_MAX_COUNT) != HD_MAX_COUNT;
            return used;
        }
    }
    if (used < (size_t)text->max_words) {
        slots[used++] = id << HD_COUNT_BITS | 1;
    }
    return used;
}

/* Fill `slots` with the first max_words different known words, and return how many there are. */
HD_FUNCTION size_t hd_text_count(const hd_text *text, const uint8_t *bytes, size_t length, uint32_t *slots) {
    size_t used = 0, at = 0;
    while (at < length) {
        uint32_t hash = UINT32_C(0x811C9DC5); /* FNV-1a */
        size_t start = at, separator = 0;
        for (; at < length && (separator = hd_separator_length(bytes + at, length - at)) == 0; at++) {
            if (at - start < (size_t)text->prefix) {
                unsigned byte = bytes[at];
                hash = (hash ^ (byte - 'A' < 26 ? byte | 0x20 : byte)) * UINT32_C(0x01000193);
            }
        }
        if (at > start) {
            int32_t id = hd_int_find(&text->hashes, (int32_t)(hash >> 1));
            used = id < 0 ? used : hd_text_tally(text, (uint32_t)id, slots, used);
        }
        at += separator;
    }
    return used;
}

/* The bits of the float that equals a count from 1 to 63. */
HD_INLINE uint32_t hd_count_bits(uint32_t count) {
    unsigned exponent = 0;
    while (count >> (exponent + 1) != 0) {
        exponent++;
    }
    return ((uint32_t)(126 + exponent) << 23) + (count << (23 - exponent));
}

HD_FUNCTION void hd_text_encode(const hd_sparse *sparse, const hd_bundling *bundling, const uint32_t *slots,
                                size_t used, int32_t *sums, int8_t *query) {
    hd_bundle bundle;
    hd_bundle_begin(bundling, &bundle, sums);
    for (size_t i = 0; i < used; i++) {
        hd_sparse_add(sparse, slots[i] >> HD_COUNT_BITS, hd_count_bits(slots[i] & HD_MAX_COUNT), bundling,
                      &bundle);
    }
    hd_bundle_end(bundling, &bundle, query);
}

#endif
