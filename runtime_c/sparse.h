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

/* Add feature `id`, whose value has these bits, unless the model dropped it. */
HD_INLINE void hd_sparse_add(const hd_sparse *sparse, uint32_t id, uint32_t bits, const hd_bundling *bundling,
                             hd_bundle *bundle) {
    int32_t item =
        sparse->ids.count == sparse->n_features ? (int32_t)id : hd_int_find(&sparse->ids, (int32_t)id);
    if (item >= 0) {
        int32_t steps = hd_quantize(bits, hd_int_at(&sparse->shift, (size_t)item), 0);
        size_t level = hd_min_size((size_t)(steps < 0 ? -steps : steps), (size_t)sparse->levels.count - 1);
        int32_t amount = hd_int_at(&sparse->levels, level) * hd_int_at(&sparse->weight, (size_t)item);
        hd_bundle_add(bundling, bundle, (uint32_t)item, steps < 0 ? -amount : amount);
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
