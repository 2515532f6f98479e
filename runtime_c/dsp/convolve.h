/* hd_convolve with SMLAD, which adds two products of halfwords.
 *
 * SXTB16 splits four taps into the even and the odd pair. So the signal is first spread into pairs of
 * elements two apart, once for a long tile, and then four positions share each load. */
#ifndef HD_DSP_CONVOLVE_H
#define HD_DSP_CONVOLVE_H

#include "../convolution.h"

#define HD_TILE_CHANNELS 1
#define HD_TILE 160
#define HD_MARGIN 12
#define HD_WINDOW (HD_TILE + 8) /* the places where a group of taps can start, for one spreading */

HD_INLINE uint32_t hd_even_bytes(uint32_t word) {
    __asm__("sxtb16 %0, %1" : "=r"(word) : "r"(word));
    return word;
}

HD_INLINE uint32_t hd_odd_bytes(uint32_t word) {
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(word) : "r"(word));
    return word;
}

HD_INLINE void hd_four_taps(uint32_t taps, const uint32_t *pairs, int32_t *HD_RESTRICT sums) {
    uint32_t even = hd_even_bytes(taps), odd = hd_odd_bytes(taps);
    HD_UNROLL for (unsigned i = 0; i < 4; i++) {
        __asm__("smlad %0, %1, %2, %0" : "+r"(sums[i]) : "r"(even), "r"(pairs[i]));
        __asm__("smlad %0, %1, %2, %0" : "+r"(sums[i]) : "r"(odd), "r"(pairs[i + 1]));
    }
}

/* As hd_four_taps, from `next` to `end`. It is assembly because compilers do not load four pairs at once. It
 * saves its own registers, so that it builds whichever of them a compiler reserves. */
HD_INLINE void hd_run_of_taps(const int8_t *next, const int8_t *end, const uint32_t *pairs, int32_t *sums) {
    register const int8_t *r0 __asm__("r0") = next, *r1 __asm__("r1") = end;
    register const uint32_t *r2 __asm__("r2") = pairs;
    register int32_t *r3 __asm__("r3") = sums;
    __asm__ volatile(".macro hd_step\n"
                     "  ldr lr, [r0], #4;  sxtb16 ip, lr;  sxtb16 lr, lr, ror #8\n"
                     "  smlad r4, ip, r11, r4;  ldm r2!, {r8-r11};  smlad r4, lr, r8, r4\n"
                     "  smlad r5, ip, r8, r5;  smlad r5, lr, r9, r5\n"
                     "  smlad r6, ip, r9, r6;  smlad r6, lr, r10, r6\n"
                     "  smlad r7, ip, r10, r7;  smlad r7, lr, r11, r7\n"
                     ".endm\n"
                     "  push {r4-r11, lr};  ldm r3, {r4-r7};  ldr r11, [r2], #4;  b 1f\n"
                     /* Single steps, until the rest can go by fours. */
                     "0: hd_step\n"
                     "1: sub ip, r1, r0;  tst ip, #12;  bne 0b;  b 3f\n"
                     "2: hd_step;  hd_step;  hd_step;  hd_step\n"
                     "3: cmp r0, r1;  bne 2b\n"
                     "  stm r3, {r4-r7};  pop {r4-r11, lr}\n"
                     ".purgem hd_step"
                     : "+r"(r0), "+r"(r2)
                     : "r"(r1), "r"(r3)
                     : "ip", "cc", "memory");
}

/* Add to the positions from `at` to `end` the taps that meet the places from `from` to `to`. */
HD_APART void hd_add_window(const int8_t *filter, size_t taps, const uint32_t *pairs, size_t from, size_t to,
                            size_t at, size_t end, int32_t *sums) {
    for (; at < end; at += 4, sums += 4) {
        size_t tap = from > at ? from - at : 0, stop = to - at;
        if (tap < taps) {
            size_t whole = hd_min_size(stop, taps / 4 * 4);
            hd_run_of_taps(filter + tap, filter + whole, pairs + (at + tap - from), sums);
            if (stop > taps) {
                hd_four_taps(hd_last_taps(filter, taps), pairs + (at + whole - from), sums);
            }
        }
    }
}

HD_INLINE void hd_convolve(const hd_convolution *layer, const int8_t *signal, size_t length, size_t channel,
                           size_t at, int32_t sums[HD_TILE_CHANNELS][HD_TILE]) {
    /* Tap t of position p meets "place" p + t, which is element p + t - centre. */
    size_t width = hd_min_size(HD_TILE, length - at), centre = hd_centre(layer), taps = (size_t)layer->taps;
    size_t all_taps = (taps + 3) / 4 * 4, first = (centre - hd_min_size(centre, 6) + 3) / 4 * 4;
    size_t end = (hd_min_size(centre + length, at + width + all_taps) + 3) / 4 * 4;
    uint32_t pairs[HD_WINDOW + 2];
    for (size_t i = 0; i < (width + 3) / 4 * 4; i++) {
        sums[0][i] = 0;
    }
    for (size_t input = 0; input < (size_t)layer->inputs; input++, signal += length + HD_MARGIN) {
        for (size_t from = first > at ? first : at; from < end; from += HD_WINDOW) {
            size_t to = hd_min_size(from + HD_WINDOW, end);
            for (size_t i = 0; i <= to - from; i += 2) {
                uint32_t elements = hd_load_word(signal + from + i - centre, 0);
                pairs[i] = hd_even_bytes(elements);
                pairs[i + 1] = hd_odd_bytes(elements);
            }
            hd_add_window(hd_filter(layer, channel) + input * taps, taps, pairs, from, to, at,
                          hd_min_size(at + width, to), sums[0]);
        }
    }
}

#endif
