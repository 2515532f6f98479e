/* What is left of a vector, as bit planes, and the dot products of whole families of clauses with it. */
#ifndef HD_FACTOR_RESIDUAL_H
#define HD_FACTOR_RESIDUAL_H

#include "factor_codebook.h"

#define HD_PLANES 7 /* a residual stays within +-126 */
#define HD_MATCH_SCALE 16
#define HD_DOUBT 18

/* The hypervectors of memory that hd_residual_begin takes. */
#define HD_RESIDUAL_ROWS (15 + 2 * HD_PLANES)

typedef struct {
    const hd_codebook *book;
    size_t words, planes;
    int32_t energy;
    int8_t *values;
    uint32_t *negative, *magnitudes;
    uint32_t *support, *flips; /* what hd_bind gave last */

    /* A family is a path with any one more hypervector. A member's dot product is `dot`, less `step` for
     * each bit that differs from `key` under `masks`, plane by plane. Its non-zeros are `weight`, less
     * one for each bit that differs from `upward` under `fading`. */
    int32_t dot, step, weight;
    uint32_t *key, *masks, *upward, *fading, *member;
} hd_residual;

HD_FUNCTION void hd_residual_begin(hd_residual *residual, const hd_codebook *book, uint32_t *memory) {
    size_t words = hd_word_count(book->vectors.columns);
    residual->book = book;
    residual->words = words;
    residual->values = (int8_t *)memory;
    residual->negative = memory + 8 * words;
    residual->support = memory + 9 * words;
    residual->flips = memory + 10 * words;
    residual->key = memory + 11 * words;
    residual->upward = memory + 12 * words;
    residual->fading = memory + 13 * words;
    residual->member = memory + 14 * words;
    residual->magnitudes = memory + 15 * words;
    residual->masks = memory + (15 + HD_PLANES) * words;
}

/* Bring the planes and the energy up to date with the values, which are padded. */
HD_FUNCTION void hd_residual_pack(hd_residual *residual) {
    const uint32_t lanes = UINT32_C(0x01010101);
    size_t words = residual->words;
    uint32_t used = 0;
    int32_t energy = 0;
    for (size_t word = 0; word < words; word++) {
        uint32_t negative = 0, sizes[8];
        for (unsigned i = 0; i < 8; i++) { /* four values a step, one in each byte */
            const int8_t *four = residual->values + 32 * word + 4 * i;
            uint32_t values = 0, minus;
            for (unsigned j = 0; j < 4; j++) {
                values |= (uint32_t)(uint8_t)four[j] << 8 * j;
                energy += four[j] * four[j];
            }
            minus = (values >> 7) & lanes;
            negative |= minus << i;
            used |= sizes[i] = (values ^ minus * 0xFF) + minus;
        }
        residual->negative[word] = negative;
        for (unsigned plane = 0; plane < HD_PLANES; plane++) {
            uint32_t bits = 0;
            for (unsigned i = 0; i < 8 && (used & lanes << plane) != 0; i++) {
                bits |= ((sizes[i] >> plane) & lanes) << i;
            }
            residual->magnitudes[plane * words + word] = bits;
        }
    }
    residual->energy = energy;
    for (residual->planes = HD_PLANES; residual->planes > 0 && !(used & lanes << (residual->planes - 1));) {
        residual->planes--;
    }
}

HD_FUNCTION void hd_residual_add(hd_residual *residual, const int32_t *nodes, int32_t times) {
    hd_add_object(residual->book, nodes, times, residual->support, residual->values);
    hd_residual_pack(residual);
}

HD_INLINE int32_t hd_ones(uint32_t bits) {
#if defined(__POPCNT__) || defined(__aarch64__) || defined(__riscv_zbb)
    return __builtin_popcount(bits);
#else
    bits -= (bits >> 1) & UINT32_C(0x55555555);
    bits = (bits & UINT32_C(0x33333333)) + ((bits >> 2) & UINT32_C(0x33333333));
    return (int32_t)((((bits + (bits >> 4)) & UINT32_C(0x0F0F0F0F)) * UINT32_C(0x01010101)) >> 24);
#endif
}

HD_INLINE int32_t hd_masked_distance(const uint32_t *left, const uint32_t *right, const uint32_t *mask,
                                     size_t words) {
    int32_t distance = 0;
    for (size_t word = 0; word < words; word++) {
        distance += hd_ones((left[word] ^ right[word]) & mask[word]);
    }
    return distance;
}

/* Prepare the family of `path`, bound to `support` and `flips`. An empty path gives bare hypervectors. */
HD_FUNCTION void hd_family_begin(hd_residual *residual, const hd_path *path) {
    size_t words = residual->words;
    int can_cancel = path->length % 2 == 1; /* a dissenting member gives 0, not the other sign */
    int32_t dot = 0, weight = 0, step = can_cancel ? 1 : 2;
    for (size_t word = 0; word < words; word++) {
        hd_tally tally = hd_tally_word(residual->book, path, word);
        uint32_t support = residual->support[word];
        uint32_t against = residual->negative[word] ^ residual->flips[word] ^ ~tally.upward;
        for (size_t plane = 0; plane < residual->planes; plane++) {
            uint32_t present = residual->magnitudes[plane * words + word] & support;
            uint32_t open = residual->masks[plane * words + word] = present & tally.close;
            int32_t sum = hd_ones(present) - 2 * hd_ones(present & against) + step * hd_ones(open & against);
            dot += sum * ((int32_t)1 << plane);
        }
        residual->key[word] = tally.upward ^ against;
        residual->upward[word] = tally.upward;
        residual->fading[word] = support & tally.close;
        weight += hd_ones(support);
    }
    residual->dot = dot;
    residual->weight = weight;
    residual->step = step;
}

HD_INLINE int32_t hd_member_dot(hd_residual *residual, int32_t node) {
    const uint32_t *stored = residual->book->vectors.stored;
    uint32_t start = hd_node_start(residual->book, node), *member = residual->member;
    int32_t seed = residual->book->vectors.seed, distance = 0;
    size_t words = residual->words;
    if (stored) {
        for (size_t word = 0; word < words; word++) {
            member[word] = HD_READ_U32(stored + start + word);
        }
    } else {
        for (size_t word = 0; word < words; word++) {
            member[word] = hd_seeded_word(seed, start + (uint32_t)word);
        }
    }
    for (size_t plane = residual->planes; plane-- > 0;) {
        distance =
            2 * distance + hd_masked_distance(member, residual->key, residual->masks + plane * words, words);
    }
    return residual->dot - residual->step * distance;
}

/* The non-zeros of the member that hd_member_dot was last given. */
HD_INLINE int32_t hd_member_weight(const hd_residual *residual) {
    if (residual->step == 2) {
        return residual->weight;
    }
    return residual->weight -
           hd_masked_distance(residual->member, residual->upward, residual->fading, residual->words);
}

/* An object's dot product with the residual, and its non-zeros. */
HD_FUNCTION int32_t hd_object_dot(hd_residual *residual, const int32_t *nodes, int32_t *weight) {
    hd_path path;
    hd_bind(residual->book, nodes, 0, 0, residual->support, residual->flips);
    hd_path_to(residual->book, hd_parent(residual->book, nodes[0]), &path);
    hd_family_begin(residual, &path);
    int32_t dot = hd_member_dot(residual, nodes[0]);
    *weight = hd_member_weight(residual);
    return dot;
}

/* The residual's energy along a hypervector, times HD_MATCH_SCALE. A positive dot has a positive weight. */
HD_FUNCTION int64_t hd_match(int32_t dot, int32_t weight) {
    return dot > 0 ? (int64_t)((uint64_t)dot * (uint64_t)dot * HD_MATCH_SCALE / (uint64_t)weight) : 0;
}

HD_FUNCTION int64_t hd_match_of(hd_residual *residual, const int32_t *nodes) {
    int32_t weight, dot = hd_object_dot(residual, nodes, &weight);
    return hd_match(dot, weight);
}

HD_INLINE int hd_is_exact(const hd_residual *residual, int64_t score) {
    return score == (int64_t)residual->energy * HD_MATCH_SCALE;
}

/* Whether a match is `z_squared` times what noise gives on average. An exact one always is. */
HD_FUNCTION int hd_stands_out(const hd_residual *residual, int64_t score, int32_t z_squared) {
    int32_t dim = residual->book->vectors.columns;
    return score * dim >= (int64_t)residual->energy * HD_MATCH_SCALE * (z_squared < dim ? z_squared : dim);
}

/* Whether a match beats the best that noise gives to any choice of leaves for the decided classes. */
HD_FUNCTION int hd_is_unlikely(const hd_residual *residual, const int32_t *nodes, int64_t score) {
    int32_t z_squared = HD_DOUBT;
    for (int32_t turn = 0; turn < residual->book->n_classes; turn++) {
        z_squared += nodes[turn] == turn ? 0 : hd_int_at(&residual->book->chance, (size_t)turn);
    }
    return hd_stands_out(residual, score, z_squared);
}

#endif
