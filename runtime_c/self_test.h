/* The parts of a known-answer test that need neither a stored row nor room for all scores. */
#ifndef HD_SELF_TEST_H
#define HD_SELF_TEST_H

#include "centroids.h"
#include "table.h"

/* Quantize the test row, whose features are seeded floats of magnitude 0.125 to 2. */
HD_FUNCTION void hd_self_test_inputs(const hd_table *table, int8_t *inputs) {
    for (size_t i = 0; i < (size_t)table->source.count; i++) {
        uint32_t random = hd_seeded_word(1, (uint32_t)hd_int_at(&table->source, i));
        inputs[i] = hd_table_input(table, i, (random & UINT32_C(0x81FFFFFF)) | UINT32_C(0x3E000000));
    }
}

/* 0 if the scores, each times an odd weight of its own, add up to `expected`. */
HD_FUNCTION int hd_self_test_scores(const hd_centroids *centroids, const int8_t *query, const uint32_t *signs,
                                    uint32_t expected) {
    int32_t chunk[HD_CHUNK];
    for (size_t first = 0, count; first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        for (size_t i = 0; i < count; i++) {
            expected -= (uint32_t)chunk[i] * (hd_seeded_word(1, (uint32_t)(first + i)) | 1);
        }
    }
    return expected == 0 ? 0 : HD_ERROR_SELF_TEST;
}

#endif
