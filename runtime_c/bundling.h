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

/* A sum in the making. Each of `sums` has only the amounts that count as positive in its column, so the true
 * one is twice that, less the load of all amounts. */
typedef struct {
    int32_t *sums;
    int32_t load, waiting_load;
    hd_items waiting;
} hd_bundle;

HD_INLINE void hd_bundle_begin(const hd_bundling *bundling, hd_bundle *bundle, int32_t *sums) {
    bundle->sums = sums;
    bundle->load = bundle->waiting_load = 0;
    bundle->waiting.count = 0;
    bundle->waiting.debt = 0;
    for (size_t word = 0; word < hd_word_count(bundling->matrix.columns); word++, sums += 32) {
        HD_UNROLL for (size_t i = 0; i < 32; i++) {
            sums[i] = 0;
        }
    }
}

HD_FUNCTION void hd_bundle_flush(const hd_bundling *bundling, hd_bundle *bundle) {
    if (bundle->waiting.count > 0) {
        hd_accumulate(&bundling->matrix, &bundle->waiting, bundle->sums);
    }
    bundle->load += bundle->waiting_load;
    bundle->waiting_load = 0;
    bundle->waiting.count = 0;
    bundle->waiting.debt = 0;
}

/* Add or take away a row, times a magnitude of at most 255. */
HD_INLINE void hd_bundle_add(const hd_bundling *bundling, hd_bundle *bundle, uint32_t row, int32_t magnitude,
                             int negative) {
    hd_item *item;
    if (bundle->waiting_load + magnitude > HD_MAX_LOAD || bundle->waiting.count == HD_MAX_ITEMS) {
        hd_bundle_flush(bundling, bundle);
    }
    item = &bundle->waiting.list[bundle->waiting.count++];
    item->start = row * hd_row_start(&bundling->matrix, 1);
    item->amount = magnitude;
    bundle->waiting_load += magnitude;
    if (negative) {
        item->amount = -magnitude;
        bundle->waiting.debt += (uint32_t)magnitude;
    }
}

HD_INLINE uint64_t hd_total_magnitude(const int32_t *sums, size_t dim, int32_t load) {
    uint64_t total = 0;
    for (size_t first = 0; first < dim; first += 256) {
        uint32_t part = 0; /* 256 magnitudes below 2^24 */
        for (size_t i = first; i < hd_min_size(first + 256, dim); i++) {
            part += (uint32_t)hd_abs(2 * sums[i] - load);
        }
        total += part;
    }
    return total;
}

HD_INLINE void hd_activate_sums(const hd_bundling *bundling, int one_bit, const hd_bundle *bundle,
                                int32_t scale, int8_t *HD_RESTRICT query) {
    /* (sum * scale) >> 24 as a product's high word. Where the scale has no room to move up, the sums have. */
    uint32_t up = scale >> 24 ? 8 : 1, load = (uint32_t)bundle->load << up;
    const int32_t *sums = bundle->sums;
    scale <<= 8 - up;
    HD_OPAQUE(scale); /* or a compiler that knows its sign multiplies in 64 bits */
    HD_BY_EIGHTS for (size_t i = 0; i < (size_t)bundling->matrix.columns; i++) {
        int32_t sum = (int32_t)(((uint32_t)sums[i] << (up + 1)) - load);
        query[i] = hd_activate_as(&bundling->activation, one_bit, i, hd_high_product(sum, scale));
    }
}

HD_APART void hd_bundle_end(const hd_bundling *bundling, hd_bundle *bundle, int8_t *HD_RESTRICT query) {
    size_t dim = (size_t)bundling->matrix.columns;
    uint64_t total;
    int32_t scale;
    hd_bundle_flush(bundling, bundle);
    total = hd_total_magnitude(bundle->sums, dim, bundle->load);
    scale = (int32_t)(((uint64_t)dim * HD_MEAN_MAGNITUDE << 24) / (total > dim ? total : dim));
    if (bundling->activation.bits == 1) {
        hd_activate_sums(bundling, 1, bundle, scale, query);
    } else {
        hd_activate_sums(bundling, 0, bundle, scale, query);
    }
    hd_pad_vector(query, dim);
}

#endif
