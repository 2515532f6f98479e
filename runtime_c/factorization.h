/* FactorHD as a model's ending: from the query to objects, and to the answers that every model gives.
 *
 * With `centroids` NULL, the query is the vector to decode. `memory` is as in factor/scene.h. */
#ifndef HD_FACTORIZATION_H
#define HD_FACTORIZATION_H

#include "centroids.h"
#include "factor/scene.h"
#include "names.h"
#include "ranking.h"

HD_FUNCTION void hd_factor_query(const hd_factorization *stage, const int8_t *inputs, int8_t *query) {
    for (size_t i = 0; i < (size_t)stage->codebook.vectors.columns; i++) {
        query[i] = (int8_t)hd_clip(inputs[i], HD_VECTOR_LIMIT);
    }
}

HD_FUNCTION int hd_factor_query_scores(const hd_factorization *stage, const int8_t *query, int32_t *scores) {
    for (size_t i = 0; i < (size_t)stage->codebook.vectors.columns; i++) {
        scores[i] = query[i];
    }
    return 0;
}

/* Put the vector where a decoder finds it, and return `memory`. */
HD_INLINE uint32_t *hd_factor_load(const hd_factorization *stage, const hd_centroids *centroids,
                                   const int8_t *query, const uint32_t *signs, uint32_t *memory) {
    int8_t *vector = (int8_t *)memory;
    int32_t chunk[HD_CHUNK];
    if (!centroids) {
        hd_factor_query(stage, query, vector);
        return memory;
    }
    for (size_t first = 0, count; first < (size_t)centroids->gain.count; first += count) {
        count = hd_score_chunk(centroids, query, signs, first, chunk);
        for (size_t i = 0; i < count; i++) {
            vector[first + i] = (int8_t)hd_clip(hd_round_shift(chunk[i], stage->shift), HD_VECTOR_LIMIT);
        }
    }
    return memory;
}

/* The item above an item, or a negative number. */
HD_INLINE int32_t hd_item_above(const hd_codebook *book, int32_t item) {
    return hd_parent(book, item + 2 * book->n_classes) - 2 * book->n_classes;
}

/* Decode in place: the items end up at hd_objects_in. Returns how many the real objects have. */
HD_FUNCTION size_t hd_factor_items(const hd_factorization *stage, uint32_t *memory) {
    int32_t explained;
    int count = hd_factor_decode(stage, memory, 0, hd_objects_in(stage, memory), &explained);
    return (size_t)(count * stage->codebook.n_classes);
}

HD_FUNCTION int hd_factor_predict(const hd_factorization *stage, uint32_t *memory, uint8_t *labels) {
    const hd_codebook *book = &stage->codebook;
    for (size_t label = 0; label < (size_t)(book->vectors.rows - 2 * book->n_classes); label++) {
        labels[label] = 0;
    }
    for (size_t at = hd_factor_items(stage, memory); at-- > 0;) {
        for (int32_t item = hd_objects_in(stage, memory)[at]; item >= 0; item = hd_item_above(book, item)) {
            labels[item] = 1;
        }
    }
    return 0;
}

/* An item's score is the number of objects that have it. */
HD_FUNCTION int hd_factor_top_k(const hd_factorization *stage, uint32_t *memory, size_t k, int32_t *labels,
                                int32_t *scores) {
    const hd_codebook *book = &stage->codebook;
    int32_t *items = hd_objects_in(stage, memory);
    hd_ranking ranking;
    size_t size = hd_ranking_begin(&ranking, k, book->vectors.rows - 2 * book->n_classes, labels, scores);
    size_t count = hd_factor_items(stage, memory);
    for (size_t place = 0; place < size; place++) {
        scores[place] = 0;
    }
    /* The highest item has none under it left, so its copies are all its holders. They then move up. */
    while (size > 0) {
        int32_t item = HD_NO_ITEM, holders = 0;
        size_t place = 0;
        for (size_t at = 0; at < count; at++) {
            item = items[at] > item ? items[at] : item;
        }
        if (item < 0) {
            break;
        }
        for (size_t at = 0; at < count; at++) {
            if (items[at] == item) {
                items[at] = hd_item_above(book, item);
                holders++;
            }
        }
        while (place + 1 < size && labels[place] != item) {
            place++;
        }
        if (hd_outranks(&ranking, place, item, holders)) {
            hd_ranking_insert(&ranking, place, item, holders);
        }
    }
    return (int)size;
}

/* Write an item's path. `names` holds the last step of each: the classes' names, then the items'. */
HD_FUNCTION int hd_factor_name(const hd_codebook *book, const hd_names *names, size_t item, char *name,
                               size_t capacity) {
    hd_path path;
    size_t length = 0;
    if (item >= (size_t)(book->vectors.rows - 2 * book->n_classes)) {
        return HD_ERROR_ARGUMENT;
    }
    hd_path_to(book, (int32_t)item + 2 * book->n_classes, &path);
    for (size_t step = path.length; step-- > 0;) {
        int32_t node = path.nodes[step], index = node < book->n_classes ? node : node - book->n_classes;
        int written = hd_name_copy(names, (size_t)index, name + length, capacity - length);
        if (written < 0) {
            return written;
        }
        length += (size_t)written;
        if (step > 0) {
            name[length++] = '/';
        }
    }
    return (int)length;
}

/* 0 if the loaded vector, and the encoding and decoding of each class's last leaf, have this checksum. */
HD_FUNCTION int hd_factor_self_test(const hd_factorization *stage, uint32_t *memory, uint32_t expected) {
    const hd_codebook *book = &stage->codebook;
    int32_t object[HD_MAX_CLASSES];
    int8_t *vector = (int8_t *)memory;
    size_t dim = (size_t)stage->codebook.vectors.columns;
    for (size_t i = 0; i < dim; i++) {
        expected -= (uint32_t)vector[i] * (hd_seeded_word(1, (uint32_t)i) | 1);
    }
    for (int32_t turn = 0; turn < book->n_classes; turn++) {
        int32_t first = turn, end = turn + 1; /* a class's nodes on one level are a run */
        while (hd_items_under(book, first) < hd_items_under(book, end)) {
            first = hd_items_under(book, first);
            end = hd_items_under(book, end);
        }
        object[turn] = end - 1 - 2 * book->n_classes;
    }
    hd_factor_encode(stage, object, 1, memory + 8 * hd_word_count((int32_t)dim), vector);
    for (size_t i = 0; i < dim; i++) {
        expected -= (uint32_t)vector[i] * (hd_seeded_word(2, (uint32_t)i) | 1);
    }
    for (size_t at = hd_factor_items(stage, memory); at-- > 0;) {
        expected -= (uint32_t)hd_objects_in(stage, memory)[at] * (hd_seeded_word(3, (uint32_t)at) | 1);
    }
    return expected == 0 ? 0 : HD_ERROR_SELF_TEST;
}

#endif
