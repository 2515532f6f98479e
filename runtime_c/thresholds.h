/* A label is present when its score reaches its threshold. */
#ifndef HD_THRESHOLDS_H
#define HD_THRESHOLDS_H

#include "centroids.h"
#include "ranking.h"

typedef struct {
    hd_ints threshold;
} hd_thresholds;

HD_FUNCTION int hd_thresholds_predict(const hd_thresholds *thresholds, const hd_centroids *centroids,
                                      const int8_t *query, const uint32_t *signs,
                                      uint8_t *HD_RESTRICT labels) {
    int32_t chunk[HD_CHUNK];
    for (size_t first = 0, count; first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        for (size_t i = 0; i < count; i++) {
            labels[first + i] = chunk[i] >= hd_int_at(&thresholds->threshold, first + i);
        }
    }
    return 0;
}

HD_FUNCTION int hd_thresholds_top_k(const hd_thresholds *thresholds, const hd_centroids *centroids,
                                    const int8_t *query, const uint32_t *signs, size_t k, int32_t *labels,
                                    int32_t *scores) {
    int32_t chunk[HD_CHUNK];
    hd_ranking ranking;
    size_t size = hd_ranking_begin(&ranking, k, thresholds->threshold.count, labels, scores);
    for (size_t first = 0, count; size > 0 && first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        /* Labels come in order, so a tie never wins. */
        int32_t least = first == 0 ? hd_below_the_best(chunk, count, size) : scores[size - 1];
        for (size_t i = 0; (i = hd_next_above(chunk, i, count, least)) < count; i++) {
            hd_ranking_insert(&ranking, size - 1, (int32_t)(first + i), chunk[i]);
            least = scores[size - 1] > least ? scores[size - 1] : least;
        }
    }
    return (int)size;
}

#endif
