/* The ConvHD block, g(h) * h.
 *
 * With one dilation in all layers, positions that differ modulo the dilation never meet. So the block is
 * `dilation` short, undilated signals, the phases, and only one is in memory at a time. */
#ifndef HD_CONVHD_H
#define HD_CONVHD_H

#include "kernels.h"

#define HD_SIGNAL_LIMIT 127

typedef struct {
    int32_t outputs, inputs, taps;
    const int8_t *weights;
    hd_ints bias, multiplier, shift;
    const int8_t *table;
} hd_convolution;

typedef struct {
    int32_t dim, dilation, shift;
    const hd_convolution *layers;
    int32_t n_layers;
} hd_convhd;

HD_INLINE int8_t hd_requantize(const hd_convolution *layer, size_t channel, int32_t sum) {
    int32_t shift = hd_int_at(&layer->shift, channel);
    int64_t scaled =
        (int64_t)(sum + hd_int_at(&layer->bias, channel)) * hd_int_at(&layer->multiplier, channel);
    int64_t rounded = ((scaled >> (shift - 1)) + 1) >> 1;
    int8_t clipped = (int8_t)(rounded > HD_SIGNAL_LIMIT    ? HD_SIGNAL_LIMIT
                              : rounded < -HD_SIGNAL_LIMIT ? -HD_SIGNAL_LIMIT
                                                           : rounded);
    return layer->table ? HD_READ_I8(layer->table + HD_SIGNAL_LIMIT + clipped) : clipped;
}

/* One layer over one phase: channels by `length` in, the same out. Taps on padding are skipped. */
HD_FUNCTION void hd_convolve_layer(const hd_convolution *layer, const int8_t *in, size_t length,
                                   int8_t *out) {
    size_t taps = (size_t)layer->taps, inputs = (size_t)layer->inputs, centre = (taps - 1) / 2;
    for (size_t channel = 0; channel < (size_t)layer->outputs; channel++) {
        for (size_t at = 0; at < length; at++) {
            size_t before = hd_min_size(at, centre),
                   overlap = before + hd_min_size(length - at, taps - centre);
            const int8_t *weights = layer->weights + channel * inputs * taps + centre - before;
            *out++ = hd_requantize(layer, channel,
                                   hd_convolve(weights, taps, in + at - before, length, inputs, overlap));
        }
    }
}

/* Transform `query` in place. `signals` holds a phase's input and output at the widest layer. */
HD_FUNCTION void hd_convhd_apply(const hd_convhd *block, int8_t *query, int8_t *signals, size_t room) {
    size_t dilation = (size_t)block->dilation;
    for (size_t phase = 0; phase < dilation; phase++) {
        size_t length = ((size_t)block->dim - phase + dilation - 1) / dilation;
        int8_t *in = signals;
        for (size_t at = 0; at < length; at++) {
            in[at] = query[phase + at * dilation];
        }
        for (int32_t index = 0; index < block->n_layers; index++) {
            /* Layers write at the two ends of the room in turn. */
            const hd_convolution *layer = &block->layers[index];
            int8_t *out = index % 2 ? signals : signals + room - (size_t)layer->outputs * length;
            hd_convolve_layer(layer, in, length, out);
            in = out;
        }
        for (size_t at = 0; at < length; at++) {
            int8_t *element = &query[phase + at * dilation];
            *element = (int8_t)hd_clip(hd_round_shift(in[at] * *element, block->shift), HD_VECTOR_LIMIT);
        }
    }
}

#endif
