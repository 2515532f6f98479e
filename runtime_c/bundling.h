/* Weighted items to a query: the sum of their hypervectors, over its mean magnitude. */
#ifndef HD_BUNDLING_H
#define HD_BUNDLING_H

#include "activation.h"
#include "kernels.h"

#define HD_MEAN_MAGNITUDE 64

typedef struct {
    hd_bit_matrix matrix;
    hd_activation activation;
} hd_bundling;

/* A sum in the making. Items wait, so that the kernel can keep its lanes in registers across them. */
typedef struct {
    int32_t *sums;
    size_t waiting;
    uint32_t items[HD_CHUNK];
    int16_t amounts[HD_CHUNK];
} hd_bundle;

HD_FUNCTION void hd_bundle_begin(const hd_bundling *bundling, hd_bundle *bundle, int32_t *sums) {
    bundle->sums = sums;
    bundle->waiting = 0;
    for (size_t i = 0; i < 32 * hd_word_count(bundling->matrix.columns); i++) {
        sums[i] = 0;
    }
}

HD_FUNCTION void hd_bundle_flush(const hd_bundling *bundling, hd_bundle *bundle) {
    hd_accumulate(&bundling->matrix, bundle->items, bundle->amounts, bundle->waiting, bundle->sums);
    bundle->waiting = 0;
}

HD_INLINE void hd_bundle_add(const hd_bundling *bundling, hd_bundle *bundle, uint32_t item, int32_t amount) {
    bundle->items[bundle->waiting] = item;
    bundle->amounts[bundle->waiting] = (int16_t)amount;
    if (++bundle->waiting == HD_CHUNK) {
        hd_bundle_flush(bundling, bundle);
    }
}

HD_FUNCTION void hd_bundle_end(const hd_bundling *bundling, hd_bundle *bundle, int8_t *query) {
    size_t dim = (size_t)bundling->matrix.columns;
    const int32_t *sums = bundle->sums;
    uint64_t total = 0;
    int32_t scale;
    hd_bundle_flush(bundling, bundle);
    for (size_t i = 0; i < dim; i++) {
        total += (uint32_t)(sums[i] < 0 ? -sums[i] : sums[i]);
    }
    scale = (int32_t)(((uint64_t)dim * HD_MEAN_MAGNITUDE << 24) / (total > dim ? total : dim));
    for (size_t i = 0; i < dim; i++) {
        query[i] = hd_activate(&bundling->activation, i, (int32_t)(((int64_t)sums[i] * scale) >> 24));
    }
    hd_pad_vector(query, dim);
}

#endif
