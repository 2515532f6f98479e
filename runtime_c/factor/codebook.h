/* A taxonomy's tree and its nodes' hypervectors.
 *
 * With F classes, node c is the label of class c, node F + c says that an object lacks class c, and the
 * items follow, level by level. An object is one node a class: a leaf or, while undecided, the label. */
#ifndef HD_FACTOR_CODEBOOK_H
#define HD_FACTOR_CODEBOOK_H

#include "../bits.h"

#define HD_MAX_CLASSES 16
#define HD_MAX_PATH 31 /* a label and 30 levels */

typedef struct {
    int32_t n_classes;
    hd_ints starts;
    hd_bit_matrix vectors;
    hd_ints chance;
    int32_t required;
} hd_codebook;

/* A node and its ancestors, up to the label. */
typedef struct {
    size_t length;
    int32_t nodes[HD_MAX_PATH];
} hd_path;

/* Where a node's items begin. They end where the next node's begin. */
HD_INLINE int32_t hd_items_under(const hd_codebook *book, int32_t node) {
    return node < book->starts.count ? hd_int_at(&book->starts, (size_t)node) : book->vectors.rows;
}

HD_INLINE int hd_is_leaf(const hd_codebook *book, int32_t node) {
    return node + 1 >= book->starts.count || hd_items_under(book, node) == hd_items_under(book, node + 1);
}

/* A label's first child is its class's absence, where that can be. */
HD_INLINE int32_t hd_first_child(const hd_codebook *book, int32_t node) {
    int can_lack = node < book->n_classes && !((book->required >> node) & 1);
    return can_lack ? book->n_classes + node : hd_items_under(book, node);
}

HD_INLINE int32_t hd_next_child(const hd_codebook *book, int32_t node, int32_t child) {
    return child < 2 * book->n_classes ? hd_items_under(book, node) : child + 1;
}

HD_FUNCTION int32_t hd_parent(const hd_codebook *book, int32_t node) {
    int32_t low = 0;
    if (node < 2 * book->n_classes) {
        return node - book->n_classes;
    }
    for (int32_t count = book->starts.count; count > 1; count -= count / 2) {
        low += hd_items_under(book, low + count / 2) <= node ? count / 2 : 0;
    }
    return low;
}

HD_FUNCTION void hd_path_to(const hd_codebook *book, int32_t node, hd_path *path) {
    for (path->length = 0; node >= 0; node = hd_parent(book, node)) {
        path->nodes[path->length++] = node;
    }
}

/* The index of the first word of a node's hypervector. All absent classes share one, the paper's NULL. */
HD_INLINE uint32_t hd_node_start(const hd_codebook *book, int32_t node) {
    int absent = node >= book->n_classes && node < 2 * book->n_classes;
    return (uint32_t)(absent ? book->n_classes : node) * (uint32_t)hd_word_count(book->vectors.columns);
}

HD_INLINE void hd_tally_of(const hd_bit_matrix *vectors, const uint32_t *starts, size_t length,
                           uint32_t *upward, uint32_t *close) {
    for (size_t word = 0; word < hd_word_count(vectors->columns); word++) {
        uint32_t at_least[HD_MAX_PATH + 2]; /* [k]: k or more of the hypervectors so far are +1 */
        at_least[0] = UINT32_MAX;
        at_least[1] = 0;
        for (size_t seen = 0; seen < length; seen++) {
            uint32_t bits = hd_matrix_word(vectors, starts[seen] + (uint32_t)word);
            at_least[seen + 2] = 0;
            for (size_t k = seen + 1; k > 0; k--) {
                at_least[k] |= at_least[k - 1] & bits;
            }
        }
        upward[word] = at_least[(length + 1) / 2];
        close[word] = at_least[length / 2] & ~at_least[(length + 1) / 2 + 1];
    }
}

/* Where the sum of a path's hypervectors is 0 or more, and where it is -1, 0 or 1. */
HD_FUNCTION void hd_tally(const hd_codebook *book, const hd_path *path, uint32_t *upward, uint32_t *close) {
    const hd_bit_matrix vectors = book->vectors;
    uint32_t starts[HD_MAX_PATH];
    for (size_t i = 0; i < path->length; i++) {
        starts[i] = hd_node_start(book, path->nodes[i]);
    }
    /* With a constant length, the counts stay in registers. */
    if (path->length == 1) {
        hd_tally_of(&vectors, starts, 1, upward, close);
    } else if (path->length == 2) {
        hd_tally_of(&vectors, starts, 2, upward, close);
    } else {
        hd_tally_of(&vectors, starts, path->length, upward, close);
    }
}

/* Make an object whose classes are all undecided. */
HD_INLINE void hd_object_clear(const hd_codebook *book, int32_t *nodes) {
    for (int32_t turn = 0; turn < book->n_classes; turn++) {
        nodes[turn] = turn;
    }
}

HD_INLINE void hd_object_copy(const hd_codebook *book, int32_t *to, const int32_t *from) {
    for (int32_t turn = 0; turn < book->n_classes; turn++) {
        to[turn] = from[turn];
    }
}

HD_INLINE uint32_t hd_all_classes(const hd_codebook *book) {
    return ((uint32_t)1 << book->n_classes) - 1;
}

/* A bit for each class in which two objects differ. With `other` NULL: for each class that is decided. */
HD_FUNCTION uint32_t hd_differing(const hd_codebook *book, const int32_t *nodes, const int32_t *other) {
    uint32_t classes = 0;
    for (int32_t turn = 0; turn < book->n_classes; turn++) {
        classes |= (uint32_t)(nodes[turn] != (other ? other[turn] : turn)) << turn;
    }
    return classes;
}

/* The product of an object's clauses, in four hypervectors of `rows`: where it is not 0, where it is -1, and
 * two of scratch. It leaves out class `without`, which may be -1. With `bare`, a node gives its own
 * hypervector and not its clause. */
HD_FUNCTION void hd_bind(const hd_codebook *book, const int32_t *nodes, int32_t without, int bare,
                         uint32_t *rows) {
    size_t words = hd_word_count(book->vectors.columns);
    uint32_t *support = rows, *negative = rows + words, *upward = rows + 2 * words, *close = rows + 3 * words;
    hd_path path;
    for (size_t word = 0; word < words; word++) {
        support[word] = UINT32_MAX;
        negative[word] = 0;
    }
    for (unsigned column = (unsigned)(book->vectors.columns & 31); column % 32 != 0; column++) {
        support[words - 1] &= ~((uint32_t)1 << hd_column_bit(column));
    }
    for (int32_t turn = 0; turn < book->n_classes; turn++) {
        if (turn != without) {
            hd_path_to(book, nodes[turn], &path);
            path.length = bare ? 1 : path.length;
            hd_tally(book, &path, upward, close);
            for (size_t word = 0; word < words; word++) {
                support[word] &= path.length % 2 ? UINT32_MAX : ~close[word];
                negative[word] ^= ~upward[word];
            }
        }
    }
}

/* Add `times` an object to a vector. `scratch` holds four hypervectors. */
HD_FUNCTION void hd_add_object(const hd_codebook *book, const int32_t *nodes, int32_t times,
                               uint32_t *scratch, int8_t *vector) {
    uint32_t *negative = scratch + hd_word_count(book->vectors.columns);
    hd_bind(book, nodes, -1, 0, scratch);
    for (size_t first = 0, dim = (size_t)book->vectors.columns; first < dim; first += 32) {
        uint32_t plus = scratch[first / 32] & ~negative[first / 32], minus = scratch[first / 32] & ~plus;
        for (unsigned column = 0; column < hd_min_size(32, dim - first); column++) {
            unsigned bit = hd_column_bit(column);
            int32_t sign = (int32_t)((plus >> bit) & 1) - (int32_t)((minus >> bit) & 1);
            vector[first + column] = (int8_t)(vector[first + column] + times * sign);
        }
    }
}

#endif
