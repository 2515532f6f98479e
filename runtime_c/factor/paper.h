/* The paper's search for one object, by the similarity of bare item hypervectors. */
#ifndef HD_FACTOR_PAPER_H
#define HD_FACTOR_PAPER_H

#include "residual.h"
#include "shortlist.h"

#define HD_COMBINATIONS 16
#define HD_NODE_BITS 23 /* an id is a combination's place, then a node */

/* Prepare to score bare hypervectors for class `turn`, bound to those of the other classes' nodes. */
HD_FUNCTION void hd_unbind(hd_residual *residual, const int32_t *nodes, int32_t turn) {
    hd_path empty;
    empty.length = 0;
    hd_bind_others(residual, nodes, turn, 1);
    hd_family_begin(residual, &empty);
}

/* A lone object: unbind the other labels, take the most similar item, then the best of its children. */
HD_FUNCTION void hd_descend(hd_residual *residual, uint32_t wanted, int32_t *nodes) {
    const hd_codebook *book = residual->book;
    int32_t labels[HD_MAX_CLASSES];
    hd_object_clear(book, labels);
    hd_object_clear(book, nodes);
    for (int32_t turn = 0; turn < book->n_classes; turn++) {
        if (!((wanted >> turn) & 1)) {
            continue;
        }
        hd_unbind(residual, labels, turn);
        while (!hd_is_leaf(book, nodes[turn])) {
            int32_t node = nodes[turn], end = hd_items_under(book, node + 1), top = INT32_MIN;
            for (int32_t child = hd_first_child(book, node); child < end;
                 child = hd_next_child(book, node, child)) {
                int32_t dot = hd_member_dot(residual, child);
                if (dot > top) {
                    nodes[turn] = child;
                    top = dot;
                }
            }
        }
    }
}

/* Offer each way to take a combination one level down in class `turn`. */
HD_FUNCTION void hd_extend(hd_residual *residual, int32_t threshold, const int32_t *nodes, int32_t turn,
                           int64_t total, int32_t place, hd_shortlist *grown) {
    const hd_codebook *book = residual->book;
    int32_t labels[HD_MAX_CLASSES], node = nodes[turn], end = hd_items_under(book, node + 1);
    if (hd_is_leaf(book, node)) {
        hd_shortlist_offer(grown, total, place << HD_NODE_BITS | node);
        return;
    }
    hd_object_clear(book, labels);
    hd_unbind(residual, nodes, turn);
    for (int32_t child = hd_first_child(book, node); child < end; child = hd_next_child(book, node, child)) {
        int32_t bound = hd_member_dot(residual, child);
        if (bound > threshold) { /* few pass, so only they pay for the second test */
            hd_unbind(residual, labels, turn);
            if (hd_member_dot(residual, child) > threshold) {
                hd_shortlist_offer(grown, total + bound, place << HD_NODE_BITS | child);
            }
            hd_unbind(residual, nodes, turn);
        }
    }
}

/* One object of several or, if none passes, the labels. `memory` holds 2 * HD_COMBINATIONS objects. */
HD_FUNCTION void hd_combine(hd_residual *residual, int32_t threshold, int32_t *memory, int32_t *found) {
    const hd_codebook *book = residual->book;
    size_t classes = (size_t)book->n_classes, count = 1;
    int32_t *kept = memory, *spare = memory + HD_COMBINATIONS * classes, *older;
    int64_t totals[HD_COMBINATIONS], keys[HD_COMBINATIONS];
    hd_path longest;
    hd_path_to(book, book->vectors.rows - 1, &longest);
    hd_object_clear(book, kept);
    totals[0] = 0;
    for (size_t step = 0; step < (longest.length - 1) * classes; step++) {
        hd_shortlist grown = hd_shortlist_in(keys, HD_COMBINATIONS);
        for (size_t i = 0; i < count; i++) {
            hd_extend(residual, threshold, kept + i * classes, (int32_t)(step % classes), totals[i],
                      (int32_t)i, &grown);
        }
        for (count = 0; count < grown.count; count++) {
            int32_t id = hd_key_id(keys[count]);
            hd_object_copy(book, spare + count * classes, kept + (size_t)(id >> HD_NODE_BITS) * classes);
            spare[count * classes + step % classes] = id & (((int32_t)1 << HD_NODE_BITS) - 1);
            totals[count] = hd_key_score(keys[count]);
        }
        older = kept;
        kept = spare;
        spare = older;
    }
    hd_object_clear(book, found);
    if (count > 0) {
        hd_object_copy(book, found, kept);
    }
}

#endif
