/* hd_dots with USADA8, which adds up the differences between four pairs of bytes.
 *
 * An element x is held as 64 + x, and a weight as 0 for +1 or 128 for -1. Their difference is then 64 plus
 * their product. So a mask and a USADA8 serve four columns. */
#ifndef HD_DSP_DOTS_H
#define HD_DSP_DOTS_H

#include "../bits.h"

#define HD_BLOCK_WORDS 16 /* how much of the vector is on the stack at once */

/* Rows go four at a time, and each from its last column to its first. The assembly knows this layout. */
typedef struct {
    const uint32_t *raised;  /* the vector */
    size_t to_rows[3];       /* bytes from the first of four rows to the others */
    size_t eighths;          /* how many groups of eight columns the vector has */
    size_t stride;           /* bytes from the first of four rows to the first of the next four */
    const int32_t *dots_end; /* where to stop */
} hd_dots_job;

/* Add the differences to `dots`. `last` is the first row's last word. It is assembly because it needs all
 * 14 registers. It saves them itself, so that it builds whichever of them a compiler reserves. */
HD_APART void hd_add_differences(const hd_dots_job *job, const uint32_t *last, int32_t *dots) {
    register const hd_dots_job *r0 __asm__("r0") = job;
    register const uint32_t *r1 __asm__("r1") = last;
    register int32_t *r2 __asm__("r2") = dots;
    __asm__ volatile(
        ".macro hd_quad elements, shift\n"
        "  bic.w lr, r8, r4, lsl #\\shift;  usada8 r0, \\elements, lr, r0\n"
        "  bic.w lr, r8, r5, lsl #\\shift;  usada8 r1, \\elements, lr, r1\n"
        "  bic.w lr, r8, r6, lsl #\\shift;  usada8 r2, \\elements, lr, r2\n"
        "  bic.w lr, r8, r7, lsl #\\shift;  usada8 r3, \\elements, lr, r3\n"
        ".endm\n"
        ".macro hd_eighth shift\n"
        "  ldrd r11, ip, [r10, #-8]!;  hd_quad ip, \\shift;  hd_quad r11, (\\shift + 1)\n"
        ".endm\n"
        ".macro hd_words\n"
        "  ldr r5, [r9, r5];  ldr r6, [r9, r6];  ldr r7, [r9, r7];  ldr r4, [r9], #-4\n"
        ".endm\n"
        "  .p2align 2\n" /* ADR counts from a word, and clang would not align the function for it */
        "  push {r4-r11, lr}\n"
        "  ldm r0, {r3-r9}\n"
        /* The last word may have fewer than four eighths, so a row begins part of the way into the loop. */
        "  add r10, r3, r7, lsl #3;  negs r7, r7;  and r7, r7, #3;  mov r0, #(3f - 2f)\n"
        "  adr r11, 2f;  mla r7, r7, r0, r11\n"
        /* The frame: raised, to_rows[3], way in, stride, dots_end, raised's end, last, dots. */
        "  push {r1, r2};  push {r3-r10}\n"
        "  mov r9, r1;  mov lr, r2;  mov r8, #0x80808080\n"
        "0: ldm lr, {r0-r3};  ldm sp, {r4-r7, ip};  hd_words;  mov pc, ip\n"
        "1: hd_words\n"
        "2: hd_eighth 0\n"
        "3: hd_eighth 2;  hd_eighth 4;  hd_eighth 6\n"
        "  ldm sp, {r4-r7};  cmp r10, r4;  bne 1b\n"
        "  add ip, sp, #20;  ldm ip, {r4, r5, r10, r11, lr}\n"
        "  stm lr!, {r0-r3};  add r9, r11, r4;  strd r9, lr, [sp, #32];  cmp lr, r5;  blo 0b\n"
        "  add sp, #40;  pop {r4-r11, lr}\n"
        ".purgem hd_quad;  .purgem hd_eighth;  .purgem hd_words"
        : "+r"(r0), "+r"(r1), "+r"(r2)
        :
        : "r3", "ip", "cc", "memory");
}

/* Add 64 to each element, 16 at a time: the vector is padded further than that. */
HD_INLINE void hd_raise(const int8_t *vector, size_t eighths, uint32_t *raised) {
    const int8_t *end = vector + 8 * eighths;
    __asm__ volatile(
        "0: ldm %[from]!, {r3-r6}\n"
        "  uadd8 r3, r3, %[by];  uadd8 r4, r4, %[by];  uadd8 r5, r5, %[by];  uadd8 r6, r6, %[by]\n"
        "  stm %[to]!, {r3-r6};  cmp %[from], %[end];  blo 0b"
        : [from] "+&r"(vector), [to] "+&r"(raised)
        : [end] "r"(end), [by] "r"(64 * HD_LANES)
        : "r3", "r4", "r5", "r6", "cc", "memory");
}

/* Take `rows` rows, of `words` from `index` on: from one to four, or any multiple of four if stored. */
HD_INLINE void hd_add_rows(const hd_bit_matrix *matrix, uint32_t index, size_t rows, const uint32_t *raised,
                           size_t eighths, int32_t *dots) {
    size_t words = (eighths + 3) / 4, step = 4 * (matrix->stored ? hd_word_count(matrix->columns) : words);
    hd_dots_job job = {raised,
                       {rows > 1 ? step : 0, rows > 2 ? 2 * step : 0, rows > 3 ? 3 * step : 0},
                       eighths,
                       4 * step,
                       dots + rows};
    if (matrix->stored) {
        hd_add_differences(&job, matrix->stored + index + words - 1, dots);
    } else {
        uint32_t drawn[4 * HD_BLOCK_WORDS], *next = drawn;
        for (size_t row = 0; row < rows; row++, index += hd_word_count(matrix->columns)) {
            for (size_t word = 0; word < words; word++) {
                *next++ = hd_seeded_word(matrix->seed, index + word);
            }
        }
        hd_add_differences(&job, drawn + words - 1, dots);
    }
}

HD_INLINE void hd_dots_by_blocks(const hd_bit_matrix *matrix, size_t first, size_t count,
                                 const int8_t *vector, uint32_t *raised, int32_t *dots) {
    size_t all_eighths = ((size_t)matrix->columns + 7) / 8;
    for (size_t row = 0; row < count; row += 4) {
        dots[row] = dots[row + 1] = dots[row + 2] = dots[row + 3] = -64 * 8 * (int32_t)all_eighths;
    }
    for (size_t done = 0; done < all_eighths; done += 4 * HD_BLOCK_WORDS) {
        size_t eighths = hd_min_size(all_eighths - done, 4 * HD_BLOCK_WORDS);
        uint32_t index = hd_row_start(matrix, first) + done / 4;
        size_t whole = count / 4 * 4, rows = matrix->stored ? whole : 4;
        hd_raise(vector + 8 * done, eighths, raised);
        for (size_t row = 0; row < whole; row += rows) {
            hd_add_rows(matrix, index + hd_row_start(matrix, row), rows, raised, eighths, dots + row);
        }
        if (whole < count) {
            hd_add_rows(matrix, index + hd_row_start(matrix, whole), count % 4, raised, eighths,
                        dots + whole);
        }
    }
}

HD_INLINE void hd_dots(const hd_bit_matrix *matrix, size_t first, size_t count, const int8_t *vector,
                       int32_t *dots) {
    if (matrix->columns <= 128) { /* a small model keeps a small stack */
        uint32_t raised[128 / 4];
        hd_dots_by_blocks(matrix, first, count, vector, raised, dots);
    } else {
        uint32_t raised[8 * HD_BLOCK_WORDS];
        hd_dots_by_blocks(matrix, first, count, vector, raised, dots);
    }
}

#endif
