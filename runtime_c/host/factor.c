/* FactorHD as a shared library for Python. Each call takes rows `first` to `last` - 1, and its own memory. */
#include <string.h>

#include "../factor/scene.h"

int hd_encode_rows(const hd_factorization *stage, const int32_t *counts, const int32_t *items,
                   int8_t *vectors, size_t first, size_t last, uint32_t *memory) {
    size_t dim = (size_t)stage->codebook.vectors.columns;
    size_t slots = (size_t)(stage->max_objects * stage->codebook.n_classes);
    int status = 0;
    for (size_t row = first; row < last && status == 0; row++) {
        status =
            hd_factor_encode(stage, items + row * slots, (size_t)counts[row], memory, vectors + row * dim);
    }
    return status;
}

int hd_decode_rows(const hd_factorization *stage, const int8_t *vectors, size_t classes, size_t by_paper,
                   int32_t *counts, int32_t *items, int32_t *explained, size_t first, size_t last,
                   uint32_t *memory) {
    size_t dim = (size_t)stage->codebook.vectors.columns;
    size_t slots = (size_t)(stage->max_objects * stage->codebook.n_classes);
    for (size_t row = first; row < last; row++) {
        memcpy(memory, vectors + row * dim, dim);
        counts[row] = (by_paper ? hd_factor_decode_paper : hd_factor_decode)(
            stage, memory, (uint32_t)classes, items + row * slots, explained + row);
    }
    return 0;
}
