/* The definition of hd_convolve. */
#ifndef HD_PORTABLE_CONVOLVE_H
#define HD_PORTABLE_CONVOLVE_H

#include "../convolution.h"

#define HD_TILE_CHANNELS 1
#define HD_TILE 1
#define HD_MARGIN 0

/* The sums of the tile that starts at output `channel` and position `at`. Those that lie past the last
 * output or position may be anything. */
HD_INLINE void hd_convolve(const hd_convolution *layer, const int8_t *signal, size_t length, size_t channel,
                           size_t at, int32_t sums[HD_TILE_CHANNELS][HD_TILE]) {
    hd_taps reach = hd_reach(layer, length, at, 1);
    const int8_t *filter = hd_filter(layer, channel);
    int32_t sum = 0;
    for (int32_t input = 0; input < layer->inputs; input++, filter += layer->taps, signal += length) {
        for (size_t tap = reach.first; tap < reach.end; tap++) {
            sum += HD_READ_I8(filter + tap) * signal[at + tap - hd_centre(layer)];
        }
    }
    sums[0][0] = sum;
}

#endif
