/* Decisions on the scores that a learner has changed. */
#ifndef HD_LEARNED_H
#define HD_LEARNED_H

#include "learning.h"

HD_FUNCTION int hd_thresholds_predict_learned(const hd_thresholds *thresholds, hd_example example,
                                              uint8_t *labels) {
    int status = hd_learned_scores(example);
    for (size_t i = 0; status == 0 && i < (size_t)example.learner->n_scores; i++) {
        labels[i] = example.scores[i] >= hd_int_at(&thresholds->threshold, i);
    }
    return status;
}

HD_FUNCTION int hd_label_sets_predict_learned(const hd_label_sets *sets, hd_example example,
                                              uint8_t *labels) {
    size_t best = 0;
    if (hd_learned_scores(example) != 0) {
        return HD_ERROR_STATE;
    }
    for (size_t i = 1; i < (size_t)example.learner->n_scores; i++) {
        best = example.scores[i] > example.scores[best] ? i : best;
    }
    for (size_t label = 0; label < (size_t)sets->n_labels; label++) {
        labels[label] = 0;
    }
    for (int32_t at = hd_int_at(&sets->starts, best); at < hd_int_at(&sets->starts, best + 1); at++) {
        labels[hd_int_at(&sets->members, (size_t)at)] = 1;
    }
    return 0;
}

/* `sets` is NULL when each score is one label's. */
HD_FUNCTION int hd_top_k_learned(const hd_label_sets *sets, hd_example example, size_t k, int32_t *labels,
                                 int32_t *scores) {
    hd_ranking ranking;
    size_t size;
    if (hd_learned_scores(example) != 0) {
        return HD_ERROR_STATE;
    }
    size = hd_ranking_begin(&ranking, k, sets ? sets->n_labels : example.learner->n_scores, labels, scores);
    for (size_t i = 0; size > 0 && i < (size_t)example.learner->n_scores; i++) {
        if (sets) {
            hd_label_sets_offer(sets, i, example.scores[i], &ranking);
        } else if (i < size || example.scores[i] > scores[size - 1]) { /* an untaught spare ranks too */
            hd_ranking_insert(&ranking, hd_min_size(i, size - 1), (int32_t)i, example.scores[i]);
        }
    }
    return (int)size;
}

#endif
