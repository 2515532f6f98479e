/* One int8 layer, as the kernels see it.
 *
 * A kernel computes a tile of HD_TILE_CHANNELS outputs by HD_TILE positions. Each channel of its input has
 * HD_MARGIN zeros on either side, which neighbours share, so a whole tile can use one run of taps. */
#ifndef HD_CONVOLUTION_H
#define HD_CONVOLUTION_H

#include "base.h"

typedef struct {
    int32_t outputs, inputs, taps;
    const int8_t *weights;
    hd_ints bias, multiplier, shift;
    const int8_t *table;
} hd_convolution;

typedef struct {
    size_t first, end;
} hd_taps;

HD_INLINE size_t hd_centre(const hd_convolution *layer) {
    return ((size_t)layer->taps - 1) / 2;
}

/* The taps that meet the signal, and not only padding, from any of `width` positions from `at` on. */
HD_INLINE hd_taps hd_reach(const hd_convolution *layer, size_t length, size_t at, size_t width) {
    size_t centre = hd_centre(layer);
    hd_taps reach = {centre - hd_min_size(centre, at + width - 1),
                     hd_min_size((size_t)layer->taps, centre + length - at)};
    return reach;
}

/* The weights from an output to its first input. Those to the next input follow. */
HD_INLINE const int8_t *hd_filter(const hd_convolution *layer, size_t output) {
    return layer->weights + output * (size_t)layer->inputs * (size_t)layer->taps;
}

/* The taps that are left over from groups of four, as the low bytes of a word. */
HD_INLINE uint32_t hd_last_taps(const int8_t *filter, size_t taps) {
    uint32_t word = 0;
    if (taps >= 4) {
        return hd_load_word(filter + taps - 4, 0) >> 8 >> 8 * (3 - taps % 4);
    }
    while (taps > 0) {
        word = word << 8 | (uint8_t)filter[--taps];
    }
    return word;
}

#endif
