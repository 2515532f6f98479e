/* Runs every case of cases.h through the kernels that this build chose, and prints their name and the number
 * of each case that differs from the reference. The shapes are met at run time, so one build covers them all.
 */
#include "bundling.h"
#include "centroids.h"
#include "convhd.h"

typedef struct {
    hd_centroids centroids;
    int32_t one_bit;
    const int8_t *query;
    hd_ints scores;
} hd_scoring;

typedef struct {
    hd_bundling bundling;
    hd_ints rows, amounts;
    const int8_t *query;
} hd_summing;

typedef struct {
    hd_convhd block;
    int32_t room;
    const int8_t *before, *after;
} hd_gating;

typedef struct {
    const hd_scoring *scorings;
    int32_t n_scorings;
    const hd_summing *summings;
    int32_t n_summings;
    const hd_gating *gatings;
    int32_t n_gatings;
} hd_cases;

#include "cases.h"
#include "system.h"

static uint32_t query_words[QUERY_WORDS], signs[QUERY_WORDS / 8 + 1];
static int32_t scratch[SCRATCH_WORDS];
#define QUERY ((int8_t *)query_words)

/* No kernel may count on what its buffers held. */
static void begin(const int8_t *query, int32_t dim) {
    for (size_t i = 0; i < SCRATCH_WORDS; i++) {
        scratch[i] = 0x5A5A5A5A;
    }
    for (size_t i = 0; i < sizeof query_words; i++) {
        QUERY[i] = (int8_t)(query && i < (size_t)dim ? HD_READ_I8(query + i) : 0x5A);
    }
    if (query) {
        hd_pad_vector(QUERY, (size_t)dim);
    }
}

static int query_is(const int8_t *expected, int32_t dim) {
    int same = 1;
    for (size_t i = 0; i < 32 * hd_word_count(dim); i++) {
        same &= QUERY[i] == (i < (size_t)dim ? HD_READ_I8(expected + i) : 0);
    }
    return same;
}

static int scores_agree(const hd_scoring *one, const hd_centroids *centroids, const uint32_t *packed) {
    size_t count = (size_t)one->scores.count;
    int same = hd_scores(centroids, QUERY, packed, scratch) == 0 && scratch[count] == 0x5A5A5A5A;
    for (size_t i = 0; i < count; i++) {
        same &= scratch[i] == hd_int_at(&one->scores, i);
    }
    return same;
}

static int check_scoring(const hd_scoring *one) {
    int32_t dim = one->centroids.matrix.columns;
    int same;
    begin(one->query, dim);
    if (one->one_bit) {
        hd_pack_signs(QUERY, dim, signs);
    }
    same = scores_agree(one, &one->centroids, one->one_bit ? signs : NULL);
#if defined(HD_STRIPE)
    {
        static uint32_t stripes[STRIPE_WORDS];
        hd_centroids striped = one->centroids;
        hd_make_stripes(&striped.matrix, (uint8_t *)stripes);
        striped.matrix.stored = stripes;
        striped.matrix.seed = HD_STRIPED;
        begin(one->query, dim);
        same &= scores_agree(one, &striped, NULL);
    }
#endif
    return same;
}

static int check_summing(const hd_summing *one) {
    hd_bundle bundle;
    begin(NULL, 0);
    hd_bundle_begin(&one->bundling, &bundle, scratch);
    for (size_t i = 0; i < (size_t)one->rows.count; i++) {
        int32_t amount = hd_int_at(&one->amounts, i);
        hd_bundle_add(&one->bundling, &bundle, (uint32_t)hd_int_at(&one->rows, i), hd_abs(amount),
                      amount < 0);
    }
    hd_bundle_end(&one->bundling, &bundle, QUERY);
    return query_is(one->query, one->bundling.matrix.columns);
}

static int check_gating(const hd_gating *one) {
    begin(one->before, one->block.dim);
    hd_convhd_apply(&one->block, QUERY, (int8_t *)scratch, 4 * (size_t)one->room);
    return query_is(one->after, one->block.dim) && scratch[one->room] == 0x5A5A5A5A;
}

static void report(int passed, int32_t number) {
    static const char digits[] = "0123456789abcdef";
    if (!passed) {
        put(' ');
        put(digits[number >> 4]);
        put(digits[number & 15]);
    }
}

static void run(void) {
    int32_t number = 0;
    for (const char *name = HD_KERNEL_NAME; *name; name++) {
        put(*name);
    }
    for (int32_t i = 0; i < cases.n_scorings; i++) {
        report(check_scoring(&cases.scorings[i]), number++);
    }
    for (int32_t i = 0; i < cases.n_summings; i++) {
        report(check_summing(&cases.summings[i]), number++);
    }
    for (int32_t i = 0; i < cases.n_gatings; i++) {
        report(check_gating(&cases.gatings[i]), number++);
    }
    put('!');
    put('\n');
}
