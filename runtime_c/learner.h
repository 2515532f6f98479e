/* A learner's state: plain bytes, the same on every processor.
 *
 * Bytes 0 to 3 are the Adler-32 of the rest, lowest first, and 4 to 11 are the model's tag. Then each
 * centroid has a row: a count of its moves, which is 0 while a spare is untaught, and a signed offset for
 * each dimension. */
#ifndef HD_LEARNER_H
#define HD_LEARNER_H

#include "base.h"

#define HD_ERROR_STATE (-4)
#define HD_TAG_AT 4
#define HD_ROWS_AT 12

typedef struct {
    int32_t scale;
    hd_ints centre;
    int32_t gain, shift, margin, resting, spare, exported;
    const int8_t *memory; /* the rows that a reset starts from, or NULL for zeros */
} hd_learning;

typedef struct {
    hd_learning learning;
    int32_t n_scores;
    const uint8_t *tag;
} hd_learner;

HD_INLINE size_t hd_learner_dim(const hd_learner *learner) {
    return (size_t)learner->learning.centre.count;
}

HD_INLINE size_t hd_learner_row(const hd_learner *learner, size_t centroid) {
    return HD_ROWS_AT + centroid * (1 + hd_learner_dim(learner));
}

HD_FUNCTION uint32_t hd_learner_checksum(const hd_learner *learner, const uint8_t *state) {
    const uint32_t prime = UINT32_C(65521);
    uint32_t low = 1, high = 0;
    for (size_t at = HD_TAG_AT; at < hd_learner_row(learner, (size_t)learner->n_scores); at++) {
        low += state[at];
        low -= low >= prime ? prime : 0;
        high += low;
        high -= high >= prime ? prime : 0;
    }
    return high << 16 | low;
}

/* After any change. */
HD_FUNCTION int hd_learner_seal(const hd_learner *learner, uint8_t *state) {
    uint32_t checksum = hd_learner_checksum(learner, state);
    for (size_t at = 0; at < HD_TAG_AT; at++) {
        state[at] = (uint8_t)(checksum >> 8 * at);
    }
    return 0;
}

HD_FUNCTION int hd_learner_reset(const hd_learner *learner, uint8_t *state) {
    const int8_t *memory = learner->learning.memory;
    for (size_t at = HD_TAG_AT; at < HD_ROWS_AT; at++) {
        state[at] = HD_READ_U8(learner->tag + (at - HD_TAG_AT));
    }
    for (size_t at = HD_ROWS_AT; at < hd_learner_row(learner, (size_t)learner->n_scores); at++) {
        state[at] = memory ? HD_READ_U8(memory + (at - HD_ROWS_AT)) : 0;
    }
    return hd_learner_seal(learner, state);
}

HD_FUNCTION int hd_learner_owns(const hd_learner *learner, const uint8_t *state) {
    for (size_t at = HD_TAG_AT; at < HD_ROWS_AT; at++) {
        if (state[at] != HD_READ_U8(learner->tag + (at - HD_TAG_AT))) {
            return 0;
        }
    }
    return 1;
}

/* 0 if the state is this model's, and whole. */
HD_FUNCTION int hd_learner_check(const hd_learner *learner, const uint8_t *state, uint32_t *checksum) {
    uint32_t stored = 0;
    for (size_t at = 0; at < HD_TAG_AT; at++) {
        stored |= (uint32_t)state[at] << 8 * at;
    }
    if (checksum) {
        *checksum = stored;
    }
    return hd_learner_owns(learner, state) && stored == hd_learner_checksum(learner, state) ? 0
                                                                                            : HD_ERROR_STATE;
}

#endif
