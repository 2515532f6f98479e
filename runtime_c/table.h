/* Dense features to a vector. */
#ifndef HD_TABLE_H
#define HD_TABLE_H

#include "bits.h"
#include "quantize.h"

#define HD_FLAG 32

enum { HD_ROLE_NUMBER, HD_ROLE_CATEGORY, HD_ROLE_MISSING };

typedef struct {
    int32_t n_features;
    hd_ints source, role, shift, zero;
} hd_table;

/* Input `index`, from the bits of the feature that it reads. */
HD_INLINE int8_t hd_table_input(const hd_table *table, size_t index, uint32_t bits) {
    int32_t role = hd_int_at(&table->role, index);
    int32_t steps = hd_quantize(bits, hd_int_at(&table->shift, index), hd_int_at(&table->zero, index));
    if (role == HD_ROLE_NUMBER) {
        return (int8_t)steps;
    }
    return (role == HD_ROLE_MISSING ? hd_is_nan(bits) : steps == 0 && !hd_is_nan(bits)) ? HD_FLAG : 0;
}

HD_FUNCTION void hd_table_quantize(const hd_table *table, const void *features, int8_t *HD_RESTRICT inputs) {
    size_t count = (size_t)table->source.count;
#if defined(HD_WIDE_INTS)
    /* The usual table has every feature once, as a number. Known at run time, that saves the gathers. */
    if (table->source.width == 0 && table->source.step == 1 && table->role.width == 0 &&
        table->role.step == 0 && table->role.base == HD_ROLE_NUMBER) {
        for (size_t i = 0; i < count; i++) {
            inputs[i] = (int8_t)hd_quantize(hd_load_word(features, (size_t)table->source.base + i),
                                            hd_int_at(&table->shift, i), hd_int_at(&table->zero, i));
        }
        return;
    }
#endif
    HD_ROLLED for (size_t i = 0; i < count; i++) {
        inputs[i] = hd_table_input(table, i, hd_load_word(features, (size_t)hd_int_at(&table->source, i)));
    }
}

#endif
