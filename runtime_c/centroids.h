/* A query to scores, a chunk at a time, so that no decision needs RAM for all of them. */
#ifndef HD_CENTROIDS_H
#define HD_CENTROIDS_H

#include "kernels.h"

typedef struct {
    hd_bit_matrix matrix;
    hd_ints gain, bias;
    int32_t paired;
} hd_centroids;

/* Pack a query of +1 and -1 for hd_sign_dots: its words, then the mask of the last one's columns. */
HD_FUNCTION void hd_pack_signs(const int8_t *query, int32_t dim, uint32_t *signs) {
    size_t words = hd_word_count(dim);
    for (size_t word = 0; word < words; word++) {
        uint32_t positive = 0, present = 0;
        for (unsigned column = 0; column < 32; column++) {
            positive |= (uint32_t)(query[32 * word + column] > 0) << hd_column_bit(column);
            present |= (uint32_t)(query[32 * word + column] != 0) << hd_column_bit(column);
        }
        signs[word] = positive;
        signs[words] = present;
    }
}

/* Score the chunk from `first` on into `chunk`, and return how many scores it has. `signs` is the packed
 * query when that has one bit a dimension, and NULL otherwise. */
HD_FUNCTION size_t hd_score_chunk(const hd_centroids *centroids, const int8_t *query, const uint32_t *signs,
                                  size_t first, int32_t chunk[HD_CHUNK]) {
    size_t rows_each = centroids->paired ? 2 : 1;
    size_t count = hd_min_size(HD_CHUNK / rows_each, (size_t)centroids->gain.count - first);
    if (signs) {
        hd_sign_dots(&centroids->matrix, first * rows_each, count * rows_each, signs, chunk);
    } else {
        hd_dots(&centroids->matrix, first * rows_each, count * rows_each, query, chunk);
    }
    for (size_t i = 0; i < count; i++) {
        int32_t dot = centroids->paired ? chunk[2 * i] - chunk[2 * i + 1] : chunk[i];
        chunk[i] = dot * hd_int_at(&centroids->gain, first + i) + hd_int_at(&centroids->bias, first + i);
    }
    return count;
}

HD_FUNCTION int hd_scores(const hd_centroids *centroids, const int8_t *query, const uint32_t *signs,
                          int32_t *scores) {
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
