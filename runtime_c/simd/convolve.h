/* hd_convolve with a position in each 32-bit lane, and four taps at a step. */
#ifndef HD_SIMD_CONVOLVE_H
#define HD_SIMD_CONVOLVE_H

#include "../convolution.h"

#define HD_TILE_CHANNELS 4
#define HD_TILE (HD_VECTOR_BYTES / 2)
#define HD_MARGIN (HD_TILE + 2)

HD_INLINE void hd_four_taps(const uint32_t taps[HD_TILE_CHANNELS], const int8_t *window,
                            hd_vector tile[HD_TILE_CHANNELS][2]) {
    HD_UNROLL for (unsigned half = 0; half < 2; half++) {
        hd_vector elements = hd_sliding_fours(window + half * (HD_TILE / 2));
        HD_UNROLL for (unsigned i = 0; i < HD_TILE_CHANNELS; i++) {
            tile[i][half] = hd_add_four_products(tile[i][half], elements, taps[i]);
        }
    }
}

HD_INLINE void hd_convolve(const hd_convolution *layer, const int8_t *signal, size_t length, size_t channel,
                           size_t at, int32_t sums[HD_TILE_CHANNELS][HD_TILE]) {
    hd_taps reach = hd_reach(layer, length, at, HD_TILE);
    size_t n_taps = (size_t)layer->taps, whole = hd_min_size(reach.end, n_taps / 4 * 4);
    const int8_t *filters[HD_TILE_CHANNELS];
    uint32_t taps[HD_TILE_CHANNELS];
    hd_vector zero = {0}, tile[HD_TILE_CHANNELS][2];
    HD_UNROLL for (unsigned i = 0; i < HD_TILE_CHANNELS; i++) {
        filters[i] = hd_filter(layer, hd_min_size(channel + i, (size_t)layer->outputs - 1));
        tile[i][0] = tile[i][1] = zero;
    }
    for (size_t input = 0; input < (size_t)layer->inputs; input++, signal += length + HD_MARGIN) {
        size_t tap = reach.first / 4 * 4;
        const int8_t *window = signal + at + tap - hd_centre(layer);
        for (; tap < whole; tap += 4, window += 4) {
            HD_UNROLL for (unsigned i = 0; i < HD_TILE_CHANNELS; i++) {
                taps[i] = hd_load_word(filters[i] + input * n_taps + tap, 0);
            }
            hd_four_taps(taps, window, tile);
        }
        if (tap < reach.end) {
            HD_UNROLL for (unsigned i = 0; i < HD_TILE_CHANNELS; i++) {
                taps[i] = hd_last_taps(filters[i] + input * n_taps, n_taps);
            }
            hd_four_taps(taps, window, tile);
        }
    }
    HD_UNROLL for (unsigned i = 0; i < 2 * HD_TILE_CHANNELS; i++) {
        hd_vector half = tile[i / 2][i % 2];
        __builtin_memcpy(sums[i / 2] + i % 2 * (HD_TILE / 2), &half, sizeof half);
    }
}

#endif
