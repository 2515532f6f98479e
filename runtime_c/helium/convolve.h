/* hd_convolve by dot products of 16 taps, which four positions share. The loop is assembly because GCC 12
 * makes no tail-predicated loops, and those need neither a counter nor a remainder. */
#ifndef HD_HELIUM_CONVOLVE_H
#define HD_HELIUM_CONVOLVE_H

#include "../convolution.h"

#define HD_TILE_CHANNELS 1
#define HD_TILE 4
#define HD_MARGIN 3

HD_INLINE void hd_convolve(const hd_convolution *layer, const int8_t *signal, size_t length, size_t channel,
                           size_t at, int32_t sums[HD_TILE_CHANNELS][HD_TILE]) {
    hd_taps reach = hd_reach(layer, length, at, HD_TILE);
    const int8_t *filter = hd_filter(layer, channel) + reach.first;
    int32_t a = 0, b = 0, c = 0, d = 0;
    signal = signal + at + reach.first - hd_centre(layer);
    for (int32_t input = 0; input < layer->inputs;
         input++, filter += layer->taps, signal += length + HD_MARGIN) {
        const int8_t *weights = filter, *window = signal;
        __asm__("dlstp.8 lr, %[count]\n"
                "1: vldrb.u8 q0, [%[weights]], #16\n"
                "vldrb.u8 q1, [%[window], #3]\n"
                "vmladava.s8 %[d], q0, q1\n"
                "vldrb.u8 q1, [%[window], #2]\n"
                "vmladava.s8 %[c], q0, q1\n"
                "vldrb.u8 q1, [%[window], #1]\n"
                "vmladava.s8 %[b], q0, q1\n"
                "vldrb.u8 q1, [%[window]], #16\n"
                "vmladava.s8 %[a], q0, q1\n"
                "letp lr, 1b"
                : [a] "+Te"(a), [b] "+Te"(b), [c] "+Te"(c), [d] "+Te"(d), [weights] "+r"(weights),
                  [window] "+r"(window)
                : [count] "r"(reach.end - reach.first)
                : "lr", "q0", "q1", "memory");
    }
    sums[0][0] = a;
    sums[0][1] = b;
    sums[0][2] = c;
    sums[0][3] = d;
}

#endif
