/* A dense vector to a query. */
#ifndef HD_PROJECTION_H
#define HD_PROJECTION_H

#include "activation.h"
#include "kernels.h"

typedef struct {
    hd_bit_matrix matrix;
    hd_activation activation;
} hd_projection;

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
        HD_BY_FOURS for (size_t i = 0; i < count; i++) {
            query[first + i] = hd_activate(&projection->activation, first + i, dots[i]);
        }
    }
    hd_pad_vector(query, dim);
}

#endif
