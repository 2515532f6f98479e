/* The answer is the best score's set of labels, and a label ranks by the best set that holds it. */
#ifndef HD_LABEL_SETS_H
#define HD_LABEL_SETS_H

#include "centroids.h"
#include "ranking.h"

typedef struct {
    int32_t n_labels;
    hd_ints starts, members;
} hd_label_sets;

HD_FUNCTION int hd_label_sets_predict(const hd_label_sets *sets, const hd_centroids *centroids,
                                      const int8_t *query, const uint32_t *signs, uint8_t *labels) {
    int32_t chunk[HD_CHUNK], best_score = HD_NO_SCORE;
    size_t best = 0;
    for (size_t first = 0, count; first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        for (size_t i = 0; (i = hd_next_above(chunk, i, count, best_score)) < count; i++) {
            best_score = chunk[i];
            best = first + i;
        }
    }
    for (size_t label = 0; label < (size_t)sets->n_labels; label++) {
        labels[label] = 0;
    }
    for (int32_t at = hd_int_at(&sets->starts, best); at < hd_int_at(&sets->starts, best + 1); at++) {
        labels[hd_int_at(&sets->members, (size_t)at)] = 1;
    }
    return 0;
}

/* Offer a set's score to each of its labels, which may be in the ranking already. */
HD_FUNCTION void hd_label_sets_offer(const hd_label_sets *sets, size_t set, int32_t score,
                                     hd_ranking *ranking) {
    for (int32_t at = hd_int_at(&sets->starts, set); at < hd_int_at(&sets->starts, set + 1); at++) {
        int32_t label = hd_int_at(&sets->members, (size_t)at);
        size_t place = 0;
        while (place + 1 < ranking->size && ranking->labels[place] != label) {
            place++;
        }
        if (hd_outranks(ranking, place, label, score)) {
            hd_ranking_insert(ranking, place, label, score);
        }
    }
}

HD_FUNCTION int hd_label_sets_top_k(const hd_label_sets *sets, const hd_centroids *centroids,
                                    const int8_t *query, const uint32_t *signs, size_t k, int32_t *labels,
                                    int32_t *scores) {
    int32_t chunk[HD_CHUNK];
    hd_ranking ranking;
    size_t size = hd_ranking_begin(&ranking, k, sets->n_labels, labels, scores);
    for (size_t first = 0, count; size > 0 && first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        for (size_t i = 0; (i = hd_next_above(chunk, i, count, scores[size - 1] - 1)) < count; i++) {
            hd_label_sets_offer(sets, first + i, chunk[i], &ranking);
        }
    }
    return (int)size;
}

#endif
