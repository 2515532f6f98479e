/* A dense vector to a query. */
#ifndef HD_PROJECTION_H
#define HD_PROJECTION_H

#include "activation.h"
#include "kernels.h"

typedef struct {
    hd_bit_matrix matrix;
    hd_activation activation;
} hd_projection;

HD_INLINE void hd_activate_dots(const hd_activation *activation, int one_bit, size_t first, size_t count,
                                const int32_t *dots, int8_t *HD_RESTRICT query) {
    HD_BY_EIGHTS for (size_t i = 0; i < count; i++) {
        query[first + i] = hd_activate_as(activation, one_bit, first + i, dots[i]);
    }
}

/* `inputs` are within +-63, at any alignment. `vector` has room for them padded, and may be `inputs`. */
HD_APART void hd_project(const hd_projection *projection, const int8_t *inputs, int8_t *vector,
                         int8_t *HD_RESTRICT query) {
    size_t dim = (size_t)projection->matrix.rows, length = (size_t)projection->matrix.columns;
    int32_t dots[HD_CHUNK];
    if (vector != inputs) {
        hd_copy(vector, inputs, length);
    }
    hd_pad_vector(vector, length);
    for (size_t first = 0; first < dim; first += HD_CHUNK) {
        size_t count = dim % HD_CHUNK == 0 ? HD_CHUNK : hd_min_size(HD_CHUNK, dim - first);
        hd_dots(&projection->matrix, first, count, vector, dots);
        if (projection->activation.bits == 1) {
            hd_activate_dots(&projection->activation, 1, first, count, dots, query);
        } else {
            hd_activate_dots(&projection->activation, 0, first, count, dots, query);
        }
    }
    hd_pad_vector(query, dim);
}

#endif
