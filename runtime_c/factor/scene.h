/* FactorHD: a scene of objects to one vector, and back.
 *
 * `memory` is HD_RESIDUAL_ROWS hypervectors, then room for `max_objects` objects and, if that is more than
 * one, 2 * HD_COMBINATIONS more. A decoder finds its vector in the first bytes. To the caller, an object
 * is one item a class: the label of a leaf, or HD_NO_ITEM. */
#ifndef HD_FACTOR_SCENE_H
#define HD_FACTOR_SCENE_H

#include "paper.h"
#include "refined.h"

#define HD_NO_ITEM (-1)
#define HD_WHOLE 1000

typedef struct {
    hd_codebook codebook;
    int32_t max_objects, climbs, threshold, unit, never_empty, from_scores, shift;
} hd_factorization;

HD_INLINE int32_t *hd_objects_in(const hd_factorization *stage, uint32_t *memory) {
    return (int32_t *)(memory + HD_RESIDUAL_ROWS * hd_word_count(stage->codebook.vectors.columns));
}

/* The node of an item that an object can have for class `turn`, or -1. */
HD_FUNCTION int32_t hd_item_node(const hd_codebook *book, int32_t item, int32_t turn) {
    hd_path path;
    if (item == HD_NO_ITEM) {
        return (book->required >> turn) & 1 ? -1 : book->n_classes + turn;
    }
    if (item < 0 || item >= book->vectors.rows - 2 * book->n_classes) {
        return -1;
    }
    hd_path_to(book, item + 2 * book->n_classes, &path);
    return hd_is_leaf(book, path.nodes[0]) && path.nodes[path.length - 1] == turn ? path.nodes[0] : -1;
}

HD_FUNCTION int hd_factor_encode(const hd_factorization *stage, const void *items, size_t count,
                                 uint32_t *scratch, int8_t *vector) {
    const hd_codebook *book = &stage->codebook;
    int32_t nodes[HD_MAX_CLASSES];
    if (count > (size_t)stage->max_objects) {
        return HD_ERROR_ARGUMENT;
    }
    for (size_t i = 0; i < (size_t)book->vectors.columns; i++) {
        vector[i] = 0;
    }
    for (size_t at = 0; count > 0; count--) {
        for (int32_t turn = 0; turn < book->n_classes; turn++) {
            nodes[turn] = hd_item_node(book, (int32_t)hd_load_word(items, at++), turn);
            if (nodes[turn] < 0) {
                return HD_ERROR_ARGUMENT;
            }
        }
        hd_add_object(book, nodes, stage->unit, scratch, vector);
    }
    return 0;
}

/* The first object may be faint, but each further one must shrink the residual. */
HD_FUNCTION int hd_is_present(const hd_factorization *stage, hd_residual *residual, const int32_t *nodes,
                              int first) {
    int32_t weight, dot = hd_object_dot(residual, nodes, &weight);
    int strong = 2 * dot > (first ? 0 : stage->unit * weight);
    return (first && stage->never_empty) ||
           (strong && hd_is_unlikely(residual, nodes, hd_match(dot, weight)));
}

/* The short cut for some classes. Several objects must be subtracted, and that takes all classes. */
HD_INLINE int hd_factor_part(const hd_factorization *stage, hd_residual *residual, uint32_t wanted,
                             int by_paper, int32_t *nodes) {
    if (wanted == hd_all_classes(&stage->codebook) || stage->max_objects > 1) {
        return 0;
    }
    (by_paper ? hd_descend : hd_glance)(residual, wanted, nodes);
    return hd_differing(&stage->codebook, nodes, NULL) == wanted && hd_is_present(stage, residual, nodes, 1);
}

/* Objects are found and subtracted until that gets stuck. Then the refined decoder revisits each in turn
 * with the others subtracted, until none changes, and if any did, it looks for more. Returns how many. */
HD_INLINE int32_t hd_factor_whole(const hd_factorization *stage, hd_residual *residual, int by_paper,
                                  int32_t *objects) {
    const hd_codebook *book = &stage->codebook;
    int32_t old[HD_MAX_CLASSES], classes = book->n_classes, budget = stage->climbs, count = 0, due = 0;
    for (int stuck = 0; budget > 0 && (due || !stuck) && residual->energy > 0;) {
        int32_t *nodes = objects + (count -= due > 0) * classes;
        if (due) {
            hd_object_copy(book, old, objects);
            for (int32_t i = 0; i < count * classes; i++) {
                objects[i] = objects[i + classes];
            }
            hd_object_copy(book, nodes, old);
            hd_residual_add(residual, old, stage->unit);
            hd_climb(residual, nodes, 0, 0);
        } else if (!by_paper) {
            budget -= hd_search(residual, budget, count ? nodes - classes : NULL, nodes) - 1;
        } else if (stage->max_objects == 1) {
            hd_descend(residual, hd_all_classes(book), nodes);
        } else {
            hd_combine(residual, stage->threshold, objects + stage->max_objects * classes, nodes);
        }
        budget--;
        int kept = hd_differing(book, nodes, NULL) == hd_all_classes(book) &&
                   hd_is_present(stage, residual, nodes, count == 0);
        if (kept) {
            count++;
            hd_residual_add(residual, nodes, -stage->unit);
        }
        if (!due) {
            stuck = !kept || count == stage->max_objects;
            due = stuck && count > 1 && !by_paper ? count : 0;
        } else if (kept && !hd_differing(book, nodes, old)) {
            due--;
        } else {
            due = count - kept;
            stuck = count == stage->max_objects;
        }
    }
    return count;
}

/* Decode the vector in `memory` into `max_objects` objects of items, and return how many are real. Bit c
 * of `classes` asks for class c; with no class's bit set, all are decoded. `items` may be hd_objects_in. */
HD_INLINE int hd_factor_decode_by(const hd_factorization *stage, uint32_t *memory, uint32_t classes,
                                  int by_paper, int32_t *items, int32_t *explained) {
    const hd_codebook *book = &stage->codebook;
    uint32_t wanted = classes & hd_all_classes(book) ? classes & hd_all_classes(book) : hd_all_classes(book);
    int32_t *objects = hd_objects_in(stage, memory), count = 1, total, taken;
    hd_residual residual;
    hd_residual_begin(&residual, book, memory);
    hd_pad_vector(residual.values, (size_t)book->vectors.columns);
    hd_residual_pack(&residual);
    total = residual.energy;
    if (hd_factor_part(stage, &residual, wanted, by_paper, objects)) {
        taken = (int32_t)(hd_match_of(&residual, objects) / HD_MATCH_SCALE);
    } else {
        count = hd_factor_whole(stage, &residual, by_paper, objects);
        taken = total > residual.energy ? total - residual.energy : 0;
    }
    *explained = total ? (int32_t)((uint64_t)taken * HD_WHOLE / (uint64_t)total) : HD_WHOLE;
    for (int32_t place = 0, at = 0; place < stage->max_objects; place++) {
        for (int32_t turn = 0; turn < book->n_classes; turn++, at++) {
            int shown = place < count && ((wanted >> turn) & 1) && objects[at] >= 2 * book->n_classes;
            items[at] = shown ? objects[at] - 2 * book->n_classes : HD_NO_ITEM;
        }
    }
    return (int)count;
}

/* One function a decoder, so that firmware links only the one that it calls. */
HD_FUNCTION int hd_factor_decode(const hd_factorization *stage, uint32_t *memory, uint32_t classes,
                                 int32_t *items, int32_t *explained) {
    return hd_factor_decode_by(stage, memory, classes, 0, items, explained);
}

HD_FUNCTION int hd_factor_decode_paper(const hd_factorization *stage, uint32_t *memory, uint32_t classes,
                                       int32_t *items, int32_t *explained) {
    return hd_factor_decode_by(stage, memory, classes, 1, items, explained);
}

#endif
