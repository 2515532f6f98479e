/* hd_convolve for four positions at once: each weight, and each element, is loaded once for four products. */
#ifndef HD_SCALAR_CONVOLVE_H
#define HD_SCALAR_CONVOLVE_H

#include "../convolution.h"

#define HD_TILE_CHANNELS 1
#define HD_TILE 4
#define HD_MARGIN 3

HD_INLINE void hd_convolve(const hd_convolution *layer, const int8_t *signal, size_t length, size_t channel,
                           size_t at, int32_t sums[HD_TILE_CHANNELS][HD_TILE]) {
    hd_taps reach = hd_reach(layer, length, at, HD_TILE);
    const int8_t *filter = hd_filter(layer, channel);
    int32_t tile[HD_TILE];
    tile[0] = tile[1] = tile[2] = tile[3] = 0;
    for (int32_t input = 0; input < layer->inputs; input++) {
        const int8_t *window =
            signal + (size_t)input * (length + HD_MARGIN) + at + reach.first - hd_centre(layer);
        size_t tap = reach.first;
        for (; tap + 4 <= reach.end; tap += 4, window += 4) {
            HD_UNROLL for (unsigned i = 0; i < 4 * HD_TILE; i++) {
                tile[i % HD_TILE] += filter[tap + i / HD_TILE] * window[i / HD_TILE + i % HD_TILE];
            }
        }
        for (; tap < reach.end; tap++, window++) {
            HD_UNROLL for (unsigned i = 0; i < HD_TILE; i++) {
                tile[i] += filter[tap] * window[i];
            }
        }
        filter += layer->taps;
    }
    HD_UNROLL for (unsigned i = 0; i < HD_TILE; i++) {
        sums[0][i] = tile[i];
    }
}

#endif
