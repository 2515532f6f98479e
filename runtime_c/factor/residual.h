/* What is left of a vector, as bit planes, and the dot products of whole families of clauses with it. */
#ifndef HD_FACTOR_RESIDUAL_H
#define HD_FACTOR_RESIDUAL_H

#include "codebook.h"
#include "counting.h"

#define HD_PLANES 7 /* a residual stays within +-126 */
#define HD_MATCH_SCALE 16
#define HD_DOUBT 18

/* The hypervectors of memory that hd_residual_begin takes. */
#define HD_RESIDUAL_ROWS (14 + 2 * HD_PLANES)

typedef struct {
    const hd_codebook *book;
    size_t words, planes;
    int32_t energy;
    int8_t *values;
    uint32_t *negative, *magnitudes;

    /* The product of the other classes: where it is not 0 and where it is -1, the number of its non-zeros,
     * and the sum of the residual's magnitudes at them. */
    uint32_t *support, *flips;
    int32_t weight, mass;

    /* A family is a path with any one more hypervector, which decides the clause only where it is `open`.
     * A member's dot product is `dot`, less `step` for each bit that differs from `key` under `masks`,
     * plane by plane. */
    uint32_t *upward, *open, *key, *masks;
    int32_t dot, step;
} hd_residual;

HD_FUNCTION void hd_residual_begin(hd_residual *residual, const hd_codebook *book, uint32_t *memory) {
    size_t words = hd_word_count(book->vectors.columns);
    residual->book = book;
    residual->words = words;
    residual->values = (int8_t *)memory;
    residual->negative = memory + 8 * words;
    residual->support = memory + 9 * words;
    residual->flips = memory + 10 * words;
    residual->upward = memory + 11 * words; /* these two are also hd_bind's scratch */
    residual->open = memory + 12 * words;
    residual->key = memory + 13 * words;
    residual->magnitudes = memory + 14 * words;
    residual->masks = memory + (14 + HD_PLANES) * words;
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

/* Set the product that families are bound to: see hd_bind. */
HD_FUNCTION void hd_bind_others(hd_residual *residual, const int32_t *nodes, int32_t without, int bare) {
    size_t words = residual->words;
    hd_bind(residual->book, nodes, without, bare, residual->support);
    residual->weight = hd_common(residual->support, residual->support, words);
    residual->mass = 0;
    for (size_t plane = residual->planes; plane-- > 0;) {
        residual->mass =
            2 * residual->mass + hd_common(residual->magnitudes + plane * words, residual->support, words);
    }
}

/* Prepare the family of `path`. An empty path gives bare hypervectors. */
HD_FUNCTION void hd_family_begin(hd_residual *residual, const hd_path *path) {
    uint32_t *upward = residual->upward, *open = residual->open, *key = residual->key;
    size_t words = residual->words;
    int32_t lost = 0;
    /* After an odd number of hypervectors, a member that dissents gives 0 and not the other sign. */
    residual->step = path->length % 2 ? 1 : 2;
    hd_tally(residual->book, path, upward, open);
    for (size_t word = 0; word < words; word++) {
        key[word] = ~(residual->negative[word] ^ residual->flips[word]); /* the sign that gains */
        open[word] &= residual->support[word];
    }
    for (size_t plane = residual->planes; plane-- > 0;) {
        const uint32_t *magnitude = residual->magnitudes + plane * words;
        uint32_t *mask = residual->masks + plane * words;
        lost *= 2;
        for (size_t word = 0; word < words; word++) {
            uint32_t against = magnitude[word] & residual->support[word] & (key[word] ^ upward[word]);
            uint32_t settled = against & ~open[word];
            mask[word] = magnitude[word] & open[word];
            lost += hd_ones_in_two(residual->step == 1 ? against : settled, settled);
        }
    }
    residual->dot = residual->mass - lost;
}

HD_INLINE int32_t hd_member_dot(const hd_residual *residual, int32_t node) {
    uint32_t start = hd_node_start(residual->book, node);
    size_t words = residual->words;
    int32_t distance = 0;
    for (size_t plane = residual->planes; plane-- > 0;) {
        distance = 2 * distance + hd_row_distance(&residual->book->vectors, start, residual->key,
                                                  residual->masks + plane * words, words);
    }
    return residual->dot - residual->step * distance;
}

HD_INLINE int32_t hd_member_weight(const hd_residual *residual, int32_t node) {
    if (residual->step == 2) {
        return residual->weight;
    }
    return residual->weight - hd_row_distance(&residual->book->vectors, hd_node_start(residual->book, node),
                                              residual->upward, residual->open, residual->words);
}

/* An object's dot product with the residual, and its non-zeros. */
HD_FUNCTION int32_t hd_object_dot(hd_residual *residual, const int32_t *nodes, int32_t *weight) {
    hd_path path;
    hd_bind_others(residual, nodes, 0, 0);
    hd_path_to(residual->book, hd_parent(residual->book, nodes[0]), &path);
    hd_family_begin(residual, &path);
    *weight = hd_member_weight(residual, nodes[0]);
    return hd_member_dot(residual, nodes[0]);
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
