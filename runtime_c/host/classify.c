/* The runtime as a shared library for Python. It is built once, and handed each model's stages by pointer. */
#include <stdlib.h>

#include "../convhd.h"
#include "../label_sets.h"
#include "../projection.h"
#include "../table.h"
#include "../text.h"
#include "../thresholds.h"
#include "../window.h"

#define HD_ERROR_MEMORY (-3)

/* A model's stages, NULL where it has none, and the byte sizes of its workspace's buffers. */
typedef struct {
    const hd_text *text;
    const hd_sparse *sparse;
    const hd_table *table;
    const hd_window *window;
    const hd_bundling *bundling;
    const hd_projection *projection;
    const hd_centroids *centroids;
    const hd_thresholds *thresholds;
    const hd_label_sets *label_sets;
    const hd_convhd *blocks;
    int32_t n_blocks;
    int32_t vector_bytes, slots_bytes, sums_bytes, query_bytes, signals_bytes, signs_bytes;
} hd_chain;

typedef struct {
    int8_t *vector, *query, *signals;
    uint32_t *slots, *signs;
    int32_t *sums;
} hd_workspace;

enum { HD_SCORES, HD_PREDICT, HD_TOP_K };

/* Row `row` is a run of `values`: features, or from starts[row] to starts[row + 1] of slots or bytes, or a
 * window from sample starts[row]. */
static int encode(const hd_chain *chain, const void *values, const uint32_t *ids, const int64_t *starts,
                  size_t row, const hd_workspace *work) {
    size_t start = starts ? (size_t)starts[row] : 0, count = starts ? (size_t)starts[row + 1] - start : 0;
    if (chain->text) {
        size_t used = hd_text_count(chain->text, (const uint8_t *)values + start, count, work->slots);
        hd_text_encode(chain->sparse, chain->bundling, work->slots, used, work->sums, work->query);
    } else if (chain->sparse) {
        if (hd_sparse_encode(chain->sparse, chain->bundling, ids + start, (const float *)values + start,
                             count, work->sums, work->query)) {
            return HD_ERROR_ARGUMENT;
        }
    } else if (chain->window) {
        const float *samples = (const float *)values + start * (size_t)chain->window->n_features;
        hd_window_of_samples(chain->window, samples, 0,
                             hd_window_room_of(work->query, work->sums, work->signals, work->vector));
        hd_project(chain->projection, work->vector, work->vector, work->query);
    } else {
        hd_table_quantize(chain->table, (const float *)values + row * (size_t)chain->table->n_features,
                          work->vector);
        hd_project(chain->projection, work->vector, work->vector, work->query);
    }
    for (int32_t i = 0; i < chain->n_blocks; i++) {
        hd_convhd_apply(&chain->blocks[i], work->query, work->signals, (size_t)chain->signals_bytes);
    }
    if (work->signs) {
        hd_pack_signs(work->query, chain->centroids->matrix.columns, work->signs);
    }
    return 0;
}

static void answer(const hd_chain *chain, int output, size_t width, size_t row, const hd_workspace *work,
                   void *out) {
    const hd_centroids *centroids = chain->centroids;
    if (output == HD_SCORES) {
        hd_scores(centroids, work->query, work->signs, (int32_t *)out + row * width);
    } else if (output == HD_PREDICT) {
        uint8_t *labels = (uint8_t *)out + row * width;
        if (chain->thresholds) {
            hd_thresholds_predict(chain->thresholds, centroids, work->query, work->signs, labels);
        } else {
            hd_label_sets_predict(chain->label_sets, centroids, work->query, work->signs, labels);
        }
    } else {
        int32_t *labels = (int32_t *)out + 2 * row * width, *scores = labels + width;
        if (chain->thresholds) {
            hd_thresholds_top_k(chain->thresholds, centroids, work->query, work->signs, width, labels,
                                scores);
        } else {
            hd_label_sets_top_k(chain->label_sets, centroids, work->query, work->signs, width, labels,
                                scores);
        }
    }
}

static void *carve(char **memory, int32_t bytes) {
    *memory += bytes;
    return bytes ? *memory - bytes : NULL;
}

/* The room that hd_prepare needs for a matrix, or 0 if it is best left as it is. */
size_t hd_prepared_bytes(const hd_bit_matrix *matrix) {
#if defined(HD_STRIPE)
    size_t rows = (size_t)matrix->rows, stripes = (rows + HD_STRIPE - 1) / HD_STRIPE;
    return rows < HD_FEWEST_STRIPED_ROWS ? 0 : stripes * HD_STRIPE * 4 * hd_word_count(matrix->columns);
#else
    (void)matrix;
    return 0;
#endif
}

/* Move a matrix into `room`, in the layout in which hd_dots is fastest. No other kernel reads that. */
void hd_prepare(hd_bit_matrix *matrix, uint32_t *room) {
#if defined(HD_STRIPE)
    hd_make_stripes(matrix, (uint8_t *)room);
    matrix->stored = room;
    matrix->seed = HD_STRIPED;
#else
    (void)matrix;
    (void)room;
#endif
}

const char *hd_kernel_name(void) {
    return HD_KERNEL_NAME;
}

/* Answer rows `first` to `last` - 1. A row of `out` has `width` scores or flags, or for top-k that many
 * labels and then their scores. */
int hd_classify(const hd_chain *chain, const void *values, const uint32_t *ids, const int64_t *starts,
                size_t first, size_t last, int output, size_t width, void *out) {
    hd_workspace work;
    int status = 0;
    char *memory = (char *)malloc((size_t)chain->vector_bytes + (size_t)chain->slots_bytes +
                                  (size_t)chain->sums_bytes + (size_t)chain->query_bytes +
                                  (size_t)chain->signals_bytes + (size_t)chain->signs_bytes);
    char *next = memory;
    if (!memory) {
        return HD_ERROR_MEMORY;
    }
    work.vector = (int8_t *)carve(&next, chain->vector_bytes);
    work.slots = (uint32_t *)carve(&next, chain->slots_bytes);
    work.sums = (int32_t *)carve(&next, chain->sums_bytes);
    work.query = (int8_t *)carve(&next, chain->query_bytes);
    work.signals = (int8_t *)carve(&next, chain->signals_bytes);
    work.signs = chain->centroids->matrix.seed < 0 ? NULL : (uint32_t *)carve(&next, chain->signs_bytes);
    for (size_t row = first; row < last && (status = encode(chain, values, ids, starts, row, &work)) == 0;
         row++) {
        answer(chain, output, width, row, &work, out);
    }
    free(memory);
    return status;
}
