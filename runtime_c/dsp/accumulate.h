/* hd_accumulate as in scalar/lanes.h. For a stored matrix it is assembly, which fits the eight lanes and
 * all else into 14 registers. It saves them itself, so that it builds whichever of them a compiler reserves.
 */
#ifndef HD_DSP_ACCUMULATE_H
#define HD_DSP_ACCUMULATE_H

#include "../scalar/lanes.h"

/* The assembly knows this layout. */
typedef struct {
    const hd_item *first;
    uint32_t start; /* of a lane */
    const hd_item *end;
    const uint32_t *words_end; /* of row 0 */
    int32_t *sums;
} hd_accumulate_job;

HD_APART void hd_add_stored_items(const hd_accumulate_job *job, const uint32_t *words) {
    register const hd_accumulate_job *r0 __asm__("r0") = job;
    register const uint32_t *r1 __asm__("r1") = words;
    __asm__ volatile(".macro hd_item\n"
                     "  ldrd r11, ip, [r10], #8;  ldr r11, [r9, r11, lsl #2]\n"
                     "  and lr, r8, r11;  mla r0, lr, ip, r0\n"
                     "  .irp quad, 1, 2, 3, 4, 5, 6, 7\n"
                     "    and lr, r8, r11, lsr #\\quad;  mla r\\quad, lr, ip, r\\quad\n"
                     "  .endr\n"
                     ".endm\n"
                     "  push {r4-r11, lr};  ldm r0, {r2-r6};  push {r2-r7};  mov r9, r1\n"
                     /* A word of every row. Items go two at a time, so an odd number begins half way. */
                     "0: ldm sp, {r10, ip, lr};  mov r8, #0x01010101\n"
                     "  .irp quad, 0, 1, 2, 3, 4, 5, 6, 7\n"
                     "    mov r\\quad, ip\n"
                     "  .endr\n"
                     "  sub lr, r10;  tst lr, #8;  bne 2f\n"
                     "1: hd_item\n"
                     "2: hd_item;  ldr lr, [sp, #8];  cmp r10, lr;  bne 1b\n"
                     "  ldr lr, [sp, #16]\n"
                     "  .irp lanes, r0, r1, r2, r3, r4, r5, r6, r7\n"
                     "    ldm lr, {r8, r10, r11, ip}\n"
                     "    uxtab r8, r8, \\lanes;  uxtab r10, r10, \\lanes, ror #8\n"
                     "    uxtab r11, r11, \\lanes, ror #16;  uxtab ip, ip, \\lanes, ror #24\n"
                     "    stm lr!, {r8, r10, r11, ip}\n"
                     "  .endr\n"
                     "  str lr, [sp, #16];  ldr lr, [sp, #12];  add r9, #4;  cmp r9, lr;  bne 0b\n"
                     "  add sp, #24;  pop {r4-r11, lr}\n"
                     ".purgem hd_item"
                     : "+r"(r0), "+r"(r1)
                     :
                     : "r2", "r3", "ip", "cc", "memory");
}

HD_INLINE void hd_accumulate(const hd_bit_matrix *matrix, const hd_items *items, int32_t *sums) {
    if (matrix->stored) {
        hd_accumulate_job job = {items->list, items->debt * HD_LANES, items->list + items->count,
                                 matrix->stored + hd_word_count(matrix->columns), sums};
        hd_add_stored_items(&job, matrix->stored);
    } else {
        hd_add_in_lanes(matrix, items, sums);
    }
}

#endif
