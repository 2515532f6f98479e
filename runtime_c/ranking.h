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

/* On a desktop a wrongly guessed branch costs as much as comparing a hundred scores. So scores are first
 * screened a block at a time, in loops that compilers make vectors of. */
#if (defined(__SSE2__) || defined(__ARM_NEON)) && !defined(HD_PORTABLE)
#define HD_SCREEN 32
#endif

/* The first position from `at` on whose score is above `least`, or `count`. */
HD_INLINE size_t hd_next_above(const int32_t *scores, size_t at, size_t count, int32_t least) {
#if defined(HD_SCREEN)
    for (; at + HD_SCREEN <= count; at += HD_SCREEN) {
        int32_t any = 0;
        for (size_t i = 0; i < HD_SCREEN; i++) {
            any |= -(int32_t)(scores[at + i] > least);
        }
        if (any) {
            break;
        }
    }
#endif
    HD_ROLLED while (at < count && scores[at] <= least) {
        at++;
    }
    return at;
}

/* A value that at least `k` of the scores are above, or else HD_NO_SCORE. */
HD_INLINE int32_t hd_below_the_best(const int32_t *scores, size_t count, size_t k) {
#if defined(HD_SCREEN)
    if (k <= HD_SCREEN && count >= HD_SCREEN) {
        /* Take the best score of each lane, and then the k-th best of those. */
        int32_t best[HD_SCREEN], better[HD_SCREEN] = {0}, least = INT32_MAX;
        for (size_t i = 0; i < HD_SCREEN; i++) {
            best[i] = scores[i];
        }
        for (size_t at = HD_SCREEN; at + HD_SCREEN <= count; at += HD_SCREEN) {
            for (size_t i = 0; i < HD_SCREEN; i++) {
                best[i] = scores[at + i] > best[i] ? scores[at + i] : best[i];
            }
        }
        HD_ROLLED for (size_t other = 0; other < HD_SCREEN; other++) {
            int32_t rival = best[other];
            HD_OPAQUE(rival);
            for (size_t i = 0; i < HD_SCREEN; i++) {
                better[i] += rival > best[i];
            }
        }
        for (size_t i = 0; i < HD_SCREEN; i++) {
            int32_t placed = better[i] < (int32_t)k ? best[i] : INT32_MAX;
            least = placed < least ? placed : least;
        }
        return least - 1;
    }
#else
    (void)scores, (void)count, (void)k;
#endif
    return HD_NO_SCORE;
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
