/* Learning on the device. Each centroid's offset adds to its score, and moves when an example does not win
 * by a margin. Offsets saturate, and any bytes in a state are safe: nothing here can overflow. */
#ifndef HD_LEARNING_H
#define HD_LEARNING_H

#include "byte_dot.h"
#include "label_sets.h"
#include "learner.h"
#include "thresholds.h"

enum { HD_ABSENT, HD_PRESENT, HD_UNKNOWN };

#define HD_OFFSET_LIMIT 127
#define HD_MOST_MARGINS 2
#define HD_MOST_MOVES 64
#define HD_MOST_CHANGE (INT32_C(1) << 29)
#define HD_FRACTION 8

/* A centred query, its scores, and the state that changes them. */
typedef struct {
    const hd_learner *learner;
    uint8_t *state;
    int8_t *centred;
    int32_t *scores;
} hd_example;

/* Centre a query, and score it by the trained centroids alone. */
HD_INLINE hd_example hd_example_of(const hd_learner *learner, const hd_centroids *centroids,
                                   const int8_t *query, const uint32_t *signs, uint8_t *state,
                                   int8_t *centred, int32_t *scores) {
    hd_example example = {learner, state, centred, scores};
    for (size_t d = 0; d < hd_learner_dim(learner); d++) {
        int32_t scaled = hd_clip(query[d] * learner->learning.scale, HD_VECTOR_LIMIT);
        centred[d] = (int8_t)(scaled - hd_int_at(&learner->learning.centre, d));
    }
    hd_scores(centroids, query, signs, scores);
    return example;
}

HD_INLINE size_t hd_first_spare(const hd_learner *learner) {
    return (size_t)(learner->n_scores - learner->learning.spare);
}

HD_INLINE int8_t *hd_example_row(hd_example example, size_t centroid) {
    return (int8_t *)example.state + hd_learner_row(example.learner, centroid);
}

HD_INLINE int hd_is_taught(hd_example example, size_t centroid) {
    return centroid < hd_first_spare(example.learner) || *hd_example_row(example, centroid) != 0;
}

/* Add what has been learned to the scores. */
HD_FUNCTION int hd_learned_scores(hd_example example) {
    const hd_learning *learning = &example.learner->learning;
    size_t dim = hd_learner_dim(example.learner);
    if (!hd_learner_owns(example.learner, example.state)) {
        return HD_ERROR_STATE;
    }
    for (size_t i = 0; i < (size_t)example.learner->n_scores; i++) {
        int32_t dot = hd_byte_dot(hd_example_row(example, i) + 1, example.centred, dim);
        int32_t change = hd_clip(dot, HD_MOST_CHANGE / learning->gain) * learning->gain >> learning->shift;
        int32_t trained = i < hd_first_spare(example.learner) ? example.scores[i] : learning->resting;
        example.scores[i] = hd_is_taught(example, i) ? trained + change : HD_NO_SCORE;
    }
    return 0;
}

/* Move a centroid's score up or down, by a share of what `lead` lacks of the margin: at first a quarter, or
 * half for a spare one. It falls to a sixteenth, so that many examples settle rather than take turns. */
HD_FUNCTION void hd_move_offset(hd_example example, size_t centroid, int up, int64_t lead) {
    const hd_learning *learning = &example.learner->learning;
    size_t dim = hd_learner_dim(example.learner);
    int8_t *row = hd_example_row(example, centroid);
    int moves = (uint8_t)row[0];
    int halvings = centroid < hd_first_spare(example.learner) ? 2 + moves / 4 : 1 + moves / 16;
    int64_t most = HD_MOST_MARGINS * learning->margin, lack = learning->margin - lead;
    uint32_t wanted;
    int32_t factor;
    if (lack <= 0) {
        return;
    }
    wanted = ((uint32_t)(lack < most ? lack : most) << learning->shift) / (uint32_t)learning->gain;
    wanted <<= HD_FRACTION - (halvings < 4 ? halvings : 4);
    factor = (int32_t)(wanted / (uint32_t)(hd_byte_dot(example.centred, example.centred, dim) + 1));
    for (size_t d = 0; factor != 0 && d < dim; d++) {
        int32_t step = hd_round_shift((up ? factor : -factor) * example.centred[d], HD_FRACTION);
        row[1 + d] = (int8_t)hd_clip(row[1 + d] + step, HD_OFFSET_LIMIT);
    }
    if (factor != 0 && moves < HD_MOST_MOVES) {
        row[0]++;
    }
}

/* The spare labels are the last ones, as their centroids are. */
HD_INLINE int hd_teaches_spare(hd_example example, size_t centroid, const uint8_t *flags, size_t n_labels) {
    return centroid >= hd_first_spare(example.learner) &&
           flags[n_labels - ((size_t)example.learner->n_scores - centroid)] == HD_PRESENT;
}

/* Open the spare slots that the example teaches, and score it. */
HD_INLINE void hd_begin_lesson(hd_example example, const uint8_t *flags, size_t n_labels) {
    for (size_t i = hd_first_spare(example.learner); i < (size_t)example.learner->n_scores; i++) {
        if (!hd_is_taught(example, i) && hd_teaches_spare(example, i, flags, n_labels)) {
            *hd_example_row(example, i) = 1;
        }
    }
    hd_learned_scores(example);
}

HD_FUNCTION int hd_thresholds_learn(const hd_thresholds *thresholds, hd_example example,
                                    const uint8_t *flags) {
    size_t n_labels = (size_t)example.learner->n_scores;
    if (hd_learner_check(example.learner, example.state, NULL) != 0) {
        return HD_ERROR_STATE;
    }
    hd_begin_lesson(example, flags, n_labels);
    for (size_t i = 0; i < n_labels; i++) {
        int64_t above = (int64_t)example.scores[i] - hd_int_at(&thresholds->threshold, i);
        if (flags[i] < HD_UNKNOWN && hd_is_taught(example, i)) {
            hd_move_offset(example, i, flags[i], flags[i] ? above : -above);
        }
    }
    return hd_learner_seal(example.learner, example.state);
}

/* Whether a set holds all `n_present` present labels and no absent one. */
HD_FUNCTION int hd_set_agrees(const hd_label_sets *sets, size_t set, const uint8_t *flags, size_t n_present) {
    for (int32_t at = hd_int_at(&sets->starts, set); at < hd_int_at(&sets->starts, set + 1); at++) {
        uint8_t flag = flags[hd_int_at(&sets->members, (size_t)at)];
        if (flag == HD_ABSENT) {
            return 0;
        }
        n_present -= flag == HD_PRESENT;
    }
    return n_present == 0;
}

HD_FUNCTION int hd_label_sets_learn(const hd_label_sets *sets, hd_example example, const uint8_t *flags) {
    size_t n_sets = (size_t)example.learner->n_scores, n_labels = (size_t)sets->n_labels, n_present = 0;
    size_t best[2] = {0, 0}; /* of the sets that disagree, and of those that agree */
    int32_t score[2] = {HD_NO_SCORE, HD_NO_SCORE};
    int is_possible = 0;
    if (hd_learner_check(example.learner, example.state, NULL) != 0) {
        return HD_ERROR_STATE;
    }
    for (size_t label = 0; label < n_labels; label++) {
        n_present += flags[label] == HD_PRESENT;
    }
    for (size_t set = 0; set < n_sets && !is_possible; set++) {
        is_possible = (hd_is_taught(example, set) || hd_teaches_spare(example, set, flags, n_labels)) &&
                      hd_set_agrees(sets, set, flags, n_present);
    }
    if (!is_possible) {
        return HD_ERROR_ARGUMENT;
    }
    hd_begin_lesson(example, flags, n_labels);
    for (size_t set = 0; set < n_sets; set++) {
        int agrees = hd_set_agrees(sets, set, flags, n_present);
        if (example.scores[set] > score[agrees]) {
            score[agrees] = example.scores[set];
            best[agrees] = set;
        }
    }
    if (score[0] != HD_NO_SCORE) {
        int64_t lead = (int64_t)score[1] - score[0];
        hd_move_offset(example, best[1], 1, lead);
        /* A new label earns its place alone. Lowering its rivals would harm what they already know. */
        if (best[1] < hd_first_spare(example.learner)) {
            hd_move_offset(example, best[0], 0, lead);
        }
    }
    return hd_learner_seal(example.learner, example.state);
}

#endif
