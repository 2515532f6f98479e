/* Sparse features to weighted items. */
#ifndef HD_SPARSE_H
#define HD_SPARSE_H

#include "bundling.h"
#include "quantize.h"

#define HD_MAX_SLOTS UINT32_C(65535)

typedef struct {
    int32_t n_features;
    hd_ints ids, shift, weight, levels;
} hd_sparse;

/* The item of feature `id`, or -1 if the model dropped it. */
HD_INLINE int32_t hd_sparse_item(const hd_sparse *sparse, uint32_t id) {
    /* It lies before its id by the number of features dropped so far. */
    size_t count = (size_t)sparse->ids.count;
    uint32_t dropped = (uint32_t)(sparse->n_features - sparse->ids.count);
    if (dropped == 0) {
        return (int32_t)id;
    }
    if (dropped >= count) {
        return hd_int_find(&sparse->ids, (int32_t)id);
    }
    return hd_int_search(&sparse->ids,
                         hd_min_size(id > dropped ? (size_t)(id - dropped) : 0, count - (size_t)dropped - 1),
                         (size_t)dropped + 1, (int32_t)id);
}

/* Add feature `id`, whose value has these bits. */
HD_INLINE void hd_sparse_add(const hd_sparse *sparse, uint32_t id, uint32_t bits, const hd_bundling *bundling,
                             hd_bundle *bundle) {
    int32_t item = hd_sparse_item(sparse, id);
    int32_t steps = item < 0 ? 0 : hd_steps(bits, hd_int_at(&sparse->shift, (size_t)item));
    if (steps > 0) {
        int32_t last = sparse->levels.count - 1;
        int32_t level = hd_int_at(&sparse->levels, (size_t)(steps < last ? steps : last));
        hd_bundle_add(bundling, bundle, (uint32_t)item, level * hd_int_at(&sparse->weight, (size_t)item),
                      bits >> 31 != 0);
    }
}

/* Encode `count` values. Without `ids`, they are features 0 to count - 1. Returns 0 or an error. */
HD_FUNCTION int hd_sparse_encode(const hd_sparse *sparse, const hd_bundling *bundling, const void *ids,
                                 const void *values, size_t count, int32_t *sums, int8_t *query) {
    hd_bundle bundle;
    uint32_t present = 0;
    hd_bundle_begin(bundling, &bundle, sums);
    for (size_t slot = 0; slot < count; slot++) {
        uint32_t bits = hd_load_word(values, slot);
        if (bits << 1 != 0) {
            uint32_t id = ids ? hd_load_word(ids, slot) : (uint32_t)slot;
            if (id >= (uint32_t)sparse->n_features || ++present > HD_MAX_SLOTS) {
                return HD_ERROR_ARGUMENT;
            }
            hd_sparse_add(sparse, id, bits, bundling, &bundle);
        }
    }
    hd_bundle_end(bundling, &bundle, query);
    return 0;
}

#endif
