/* The best k labels so far, in the caller's arrays: best first, and the lowest index first on a tie. */
#ifndef HD_RANKING_H
#define HD_RANKING_H

#include "base.h"

#define HD_NO_SCORE (-INT32_MAX)

typedef struct {
    size_t size; /* at least 1 */
    int32_t *labels, *scores;
} hd_ranking;

/* Start with the first labels, at no score. Returns the size: k, or all labels if there are fewer. */
HD_INLINE size_t hd_ranking_begin(hd_ranking *ranking, size_t k, int32_t n_labels, int32_t *labels,
                                  int32_t *scores) {
    ranking->size = hd_min_size(k, (size_t)n_labels);
    ranking->labels = labels;
    ranking->scores = scores;
    for (size_t i = 0; i < ranking->size; i++) {
        labels[i] = (int32_t)i;
        scores[i] = HD_NO_SCORE;
    }
    return ranking->size;
}

/* The first position from `at` on whose score is above `least`, or `count`. */
HD_INLINE size_t hd_next_above(const int32_t *scores, size_t at, size_t count, int32_t least) {
#if defined(__SSE2__) || defined(__ARM_NEON)
    for (; at + 32 <= count; at += 32) { /* compilers make vectors of this */
        int32_t any = 0;
        for (size_t i = 0; i < 32; i++) {
            any |= -(int32_t)(scores[at + i] > least);
        }
        if (any) {
            break;
        }
    }
#endif
    while (at < count && scores[at] <= least) {
        at++;
    }
    return at;
}

HD_INLINE int hd_outranks(const hd_ranking *ranking, size_t place, int32_t label, int32_t score) {
    return score > ranking->scores[place] ||
           (score == ranking->scores[place] && label < ranking->labels[place]);
}

/* Move a label up from `place`, whose entry it replaces, to where its score belongs. */
HD_INLINE void hd_ranking_insert(hd_ranking *ranking, size_t place, int32_t label, int32_t score) {
    for (; place > 0 && hd_outranks(ranking, place - 1, label, score); place--) {
        ranking->labels[place] = ranking->labels[place - 1];
        ranking->scores[place] = ranking->scores[place - 1];
    }
    ranking->labels[place] = label;
    ranking->scores[place] = score;
}

#endif
