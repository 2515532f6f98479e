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

HD_INLINE void hd_four_taps(uint32_t taps, const uint32_t *pairs, int32_t sums[4]) {
    uint32_t even = hd_even_bytes(taps), odd = hd_odd_bytes(taps);
    HD_UNROLL for (unsigned i = 0; i < 4; i++) {
        __asm__("smlad %0, %1, %2, %0" : "+r"(sums[i]) : "r"(even), "r"(pairs[i]));
        __asm__("smlad %0, %1, %2, %0" : "+r"(sums[i]) : "r"(odd), "r"(pairs[i + 1]));
    }
}

/* As hd_four_taps, from `next` to `end`. It is assembly because compilers do not load four pairs at once. */
HD_INLINE const uint32_t *hd_run_of_taps(const int8_t *next, const int8_t *end, const uint32_t *pairs,
                                         int32_t sums[4]) {
    const int8_t *ends[2] = {next + (end - next) % 16, end};
    __asm__(".macro hd_step\n"
            "  ldr lr, [%[next]], #4;  sxtb16 ip, lr;  sxtb16 lr, lr, ror #8\n"
            "  smlad %[a], ip, r3, %[a];  ldm %[pairs]!, {r0-r3};  smlad %[a], lr, r0, %[a]\n"
            "  smlad %[b], ip, r0, %[b];  smlad %[b], lr, r1, %[b]\n"
            "  smlad %[c], ip, r1, %[c];  smlad %[c], lr, r2, %[c]\n"
            "  smlad %[d], ip, r2, %[d];  smlad %[d], lr, r3, %[d]\n"
            ".endm\n"
            "  ldr r3, [%[pairs]], #4;  b 1f\n"
            "0: hd_step\n"
            "1: ldr r0, %[odd_end];  cmp %[next], r0;  bne 0b;  b 3f\n"
            "2: hd_step;  hd_step;  hd_step;  hd_step\n"
            "3: ldr r0, %[end];  cmp %[next], r0;  bne 2b\n"
            ".purgem hd_step"
            : [a] "+&r"(sums[0]), [b] "+&r"(sums[1]), [c] "+&r"(sums[2]), [d] "+&r"(sums[3]),
              [next] "+&r"(next), [pairs] "+&r"(pairs)
            : [odd_end] "m"(ends[0]), [end] "m"(ends[1])
            : "r0", "r1", "r2", "r3", "ip", "lr", "cc", "memory");
    return pairs - 1;
}

/* Add to the positions from `at` to `end` the taps that meet the places from `from` to `to`. */
HD_APART void hd_add_window(const int8_t *filter, size_t taps, const uint32_t *pairs, size_t from, size_t to,
                            size_t at, size_t end, int32_t *sums) {
    for (; at < end; at += 4, sums += 4) {
        size_t tap = from > at ? from - at : 0, stop = to - at;
        if (tap < taps) {
            int32_t four[4] = {sums[0], sums[1], sums[2], sums[3]};
            const uint32_t *rest = hd_run_of_taps(filter + tap, filter + hd_min_size(stop, taps / 4 * 4),
                                                  pairs + (at + tap - from), four);
            if (stop > taps) {
                hd_four_taps(hd_last_taps(filter, taps), rest, four);
            }
            HD_UNROLL for (unsigned i = 0; i < 4; i++) {
                sums[i] = four[i];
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
