/* A query to scores, a chunk at a time, so that no decision needs RAM for all of them. */
#ifndef HD_CENTROIDS_H
#define HD_CENTROIDS_H

#include "kernels.h"

typedef struct {
    hd_bit_matrix matrix;
    hd_ints gain, bias;
    int32_t paired;
} hd_centroids;

HD_INLINE uint32_t hd_four_elements(const int8_t *elements) {
    const uint8_t *bytes = (const uint8_t *)elements;
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Pack a query of +1 and -1 for hd_sign_dots: its words, then the mask of the last one's columns. */
HD_FUNCTION void hd_pack_signs(const int8_t *query, int32_t dim, uint32_t *signs) {
    size_t words = hd_word_count(dim);
    uint32_t present = 0;
    for (size_t word = 0; word < words; word++) {
        uint32_t negative = 0;
        HD_UNROLL for (unsigned quad = 0; quad < 8; quad++) {
            negative |= (hd_four_elements(query + 32 * word + 4 * quad) >> 7 & HD_LANES) << quad;
        }
        signs[word] = ~negative;
    }
    for (unsigned quad = 0; quad < 8; quad++) {
        present |= (hd_four_elements(query + 32 * (words - 1) + 4 * quad) & HD_LANES) << quad;
    }
    signs[words] = present;
    signs[words - 1] &= present;
}

/* How many scores the chunk from `first` on has. For a small model, that is a constant. */
HD_INLINE size_t hd_chunk_size(const hd_centroids *centroids, size_t first) {
    size_t all = (size_t)centroids->gain.count, most = centroids->paired ? HD_CHUNK / 2 : HD_CHUNK;
    return all <= most ? all : hd_min_size(most, all - first);
}

HD_APART void hd_score_rows(const hd_centroids *centroids, const int8_t *query, const uint32_t *signs,
                            size_t first, int32_t *HD_RESTRICT chunk) {
    size_t rows_each = centroids->paired ? 2 : 1, count = hd_chunk_size(centroids, first);
    if (signs) {
        hd_sign_dots(&centroids->matrix, first * rows_each, count * rows_each, signs, chunk);
    } else {
        hd_dots(&centroids->matrix, first * rows_each, count * rows_each, query, chunk);
    }
    for (size_t i = 0; centroids->paired && i < count; i++) {
        chunk[i] = chunk[2 * i] - chunk[2 * i + 1];
    }
    for (size_t i = 0; i < count; i++) {
        chunk[i] = chunk[i] * hd_int_at(&centroids->gain, first + i) + hd_int_at(&centroids->bias, first + i);
    }
}

/* Score the chunk from `first` on into `chunk`, of HD_CHUNK, and return how many scores it has. `signs` is
 * the packed query when that has one bit a dimension, and NULL otherwise. */
HD_INLINE size_t hd_score_chunk(const hd_centroids *centroids, const int8_t *query, const uint32_t *signs,
                                size_t first, int32_t *chunk) {
    hd_score_rows(centroids, query, signs, centroids->matrix.rows <= HD_CHUNK ? 0 : first, chunk);
    return hd_chunk_size(centroids, first);
}

HD_FUNCTION int hd_scores(const hd_centroids *centroids, const int8_t *query, const uint32_t *signs,
                          int32_t *HD_RESTRICT scores) {
    int32_t chunk[HD_CHUNK];
    for (size_t first = 0, count; first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        for (size_t i = 0; i < count; i++) {
            scores[first + i] = chunk[i];
        }
    }
    return 0;
}

#endif
