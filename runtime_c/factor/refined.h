/* The refined decoder's search for one object: classes are solved in turn, each against the others' latest
 * clauses. */
#ifndef HD_FACTOR_REFINED_H
#define HD_FACTOR_REFINED_H

#include "residual.h"
#include "shortlist.h"

#define HD_BRANCHES 16
#define HD_LAG 2
#define HD_SEEDS 4
#define HD_SWEEPS 3

HD_FUNCTION void hd_score_children(hd_residual *residual, int32_t node, hd_shortlist *branches,
                                   hd_shortlist *leaves) {
    const hd_codebook *book = residual->book;
    int32_t end = hd_items_under(book, node + 1);
    hd_path path;
    hd_path_to(book, node, &path);
    hd_family_begin(residual, &path);
    for (int32_t child = hd_first_child(book, node); child < end; child = hd_next_child(book, node, child)) {
        int32_t dot = hd_member_dot(residual, child);
        if (!hd_is_leaf(book, child)) {
            if (dot >= branches->bar) {
                hd_shortlist_offer(branches, dot, child);
            }
        } else if (dot > 0 || leaves->bar <= 0) {
            /* Most leaves are out of the running, and are spared the division. */
            int32_t weight = hd_member_weight(residual, child);
            if (leaves->bar <= 0 || (int64_t)dot * dot * HD_MATCH_SCALE >= leaves->bar * weight) {
                hd_shortlist_offer(leaves, hd_match(dot, weight), child);
            }
        }
    }
}

/* The keys of a class's best leaves, given the other classes' nodes. Returns how many. */
HD_FUNCTION size_t hd_solve(hd_residual *residual, const int32_t *nodes, int32_t turn,
                            int64_t best[HD_SEEDS]) {
    int64_t keys[HD_BRANCHES];
    int32_t parents[HD_BRANCHES];
    hd_shortlist leaves = hd_shortlist_in(best, HD_SEEDS);
    hd_bind_others(residual, nodes, turn, 0);
    parents[0] = turn;
    for (size_t count = 1; count > 0;) {
        hd_shortlist branches = hd_shortlist_in(keys, HD_BRANCHES);
        for (size_t i = 0; i < count; i++) {
            hd_score_children(residual, parents[i], &branches, &leaves);
        }
        for (count = 0; count < branches.count; count++) {
            int64_t lag = hd_key_score(keys[0]) - hd_key_score(keys[count]);
            if (lag * lag > (int64_t)HD_LAG * residual->energy) {
                break;
            }
            parents[count] = hd_key_id(keys[count]);
        }
    }
    return leaves.count;
}

/* Improve an object class by class, from the leaf of that `rank` in class `turn`, until none gains. */
HD_FUNCTION int64_t hd_climb(hd_residual *residual, int32_t *nodes, int32_t turn, size_t rank) {
    const hd_codebook *book = residual->book;
    int64_t best[HD_SEEDS], score = hd_match_of(residual, nodes);
    for (int32_t step = 0, settled = 0; step < HD_SWEEPS * book->n_classes; step++, rank = 0) {
        size_t count = hd_solve(residual, nodes, turn, best);
        int64_t key = best[hd_min_size(rank, count - 1)];
        if (nodes[turn] == turn || hd_key_score(key) > score) {
            nodes[turn] = hd_key_id(key);
            score = hd_key_score(key);
            settled = 0;
        }
        if (++settled == book->n_classes ||
            (hd_is_exact(residual, score) && hd_differing(book, nodes, NULL) == hd_all_classes(book))) {
            break;
        }
        turn = turn + 1 < book->n_classes ? turn + 1 : 0;
    }
    return score;
}

/* The best object of up to `budget` climbs and `last`, which may be NULL. Returns how many climbs it took. */
HD_FUNCTION int32_t hd_search(hd_residual *residual, int32_t budget, const int32_t *last, int32_t *found) {
    const hd_codebook *book = residual->book;
    int32_t nodes[HD_MAX_CLASSES], start = 0, most = book->n_classes > 1 ? HD_SEEDS * book->n_classes : 1;
    int64_t top = -1;
    if (last) {
        hd_object_copy(book, found, last);
        top = hd_match_of(residual, last);
    }
    for (int done = 0; !done && start < budget && start < most; start++) {
        hd_object_clear(book, nodes);
        int64_t score = hd_climb(residual, nodes, start % book->n_classes, (size_t)(start / book->n_classes));
        done = hd_is_exact(residual, score) || (score == top && hd_is_unlikely(residual, nodes, score));
        if (score > top) {
            hd_object_copy(book, found, nodes);
            top = score;
        }
    }
    return start;
}

/* The wanted classes of a lone object, without the rest, for as long as each has a clear winner. */
HD_FUNCTION void hd_glance(hd_residual *residual, uint32_t wanted, int32_t *nodes) {
    int64_t best[HD_SEEDS];
    hd_object_clear(residual->book, nodes);
    for (int32_t turn = 0; turn < residual->book->n_classes; turn++) {
        if ((wanted >> turn) & 1) {
            int64_t runner_up = hd_solve(residual, nodes, turn, best) > 1 ? hd_key_score(best[1]) : 0;
            if (!hd_stands_out(residual, hd_key_score(best[0]) - runner_up, HD_DOUBT)) {
                return;
            }
            nodes[turn] = hd_key_id(best[0]);
        }
    }
}

#endif
