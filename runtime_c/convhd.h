/* The ConvHD block, g(h) * h.
 *
 * With one dilation in all layers, positions that differ modulo the dilation never meet. So the block is
 * `dilation` short, undilated signals, the phases, and only one is in memory at a time. */
#ifndef HD_CONVHD_H
#define HD_CONVHD_H

#include "kernels.h"

#define HD_SIGNAL_LIMIT 127

/* A workspace is the same on every processor, so it has room for the widest margin, and for a kernel to read
 * a little past the last one. */
#define HD_MAX_MARGIN 34
#define HD_OVERREAD 16
typedef char hd_needs_room_for_margins[HD_MARGIN <= HD_MAX_MARGIN ? 1 : -1];

typedef struct {
    int32_t dim, dilation, shift;
    const hd_convolution *layers;
    int32_t n_layers;
} hd_convhd;

/* A channel's round_shift((sum + bias) * multiplier, shift), arranged to need only a product's high word. */
typedef struct {
    int32_t bias, multiplier, shift, boost;
} hd_scaling;

HD_INLINE void hd_channel_scaling(const hd_convolution *layer, size_t channel, hd_scaling *scaling) {
    int32_t shift = hd_int_at(&layer->shift, channel) - 17;
    scaling->bias = hd_int_at(&layer->bias, channel);
    scaling->multiplier = hd_int_at(&layer->multiplier, channel) << 16;
    scaling->shift = shift > 0 ? shift : 0;
    scaling->boost = scaling->shift - shift;
}

HD_INLINE int32_t hd_requantize(const hd_scaling *scaling, int32_t sum) {
    int32_t centred = sum + scaling->bias, high;
    if (scaling->boost > 0) { /* with so small a shift, a larger sum would saturate anyway */
        centred = hd_clip(centred, 1024) * ((int32_t)1 << scaling->boost);
    }
    high = hd_high_product(centred, scaling->multiplier);
    return hd_clip(((high >> scaling->shift) + 1) >> 1, HD_SIGNAL_LIMIT);
}

HD_INLINE void hd_clear_margins(int8_t *signal, size_t channels, size_t length) {
    for (size_t channel = 0; channel <= channels; channel++) {
        int8_t *end = signal + channel * (length + HD_MARGIN);
        for (int8_t *at = end - HD_MARGIN; at != end; at++) {
            *at = 0;
        }
    }
}

HD_INLINE void hd_finish_sums(const hd_convolution *layer, const hd_scaling *scaling, const int32_t *sums,
                              size_t count, int8_t *HD_RESTRICT out) {
    for (size_t i = 0; i < count; i++) {
        int32_t level = hd_requantize(scaling, sums[i]);
        out[i] = layer->table ? HD_READ_I8(layer->table + HD_SIGNAL_LIMIT + level) : (int8_t)level;
    }
}

/* One layer over one phase: channels by `length` in, the same out. Taps on padding are skipped. */
HD_FUNCTION void hd_convolve_layer(const hd_convolution *layer, const int8_t *in, size_t length,
                                   int8_t *out) {
    int32_t sums[HD_TILE_CHANNELS][HD_TILE];
    hd_scaling scalings[HD_TILE_CHANNELS];
    hd_clear_margins(out, (size_t)layer->outputs, length);
    for (size_t channel = 0; channel < (size_t)layer->outputs; channel += HD_TILE_CHANNELS) {
        size_t channels = hd_min_size(HD_TILE_CHANNELS, (size_t)layer->outputs - channel);
        for (size_t i = 0; i < HD_TILE_CHANNELS; i++) {
            hd_channel_scaling(layer, channel + hd_min_size(i, channels - 1), &scalings[i]);
        }
        for (size_t at = 0; at < length; at += HD_TILE) {
            hd_convolve(layer, in, length, channel, at, sums);
            for (size_t i = 0; i < channels; i++) {
                hd_finish_sums(layer, &scalings[i], sums[i], hd_min_size(HD_TILE, length - at),
                               out + (channel + i) * (length + HD_MARGIN) + at);
            }
        }
    }
}

/* Transform `query` in place. `signals` holds a phase's input and output at the widest layer. */
HD_FUNCTION void hd_convhd_apply(const hd_convhd *block, int8_t *query, int8_t *signals, size_t room) {
    size_t dilation = (size_t)block->dilation;
    int8_t *start = signals + HD_MARGIN, *end = signals + room - HD_OVERREAD;
    for (size_t phase = 0; phase < dilation; phase++) {
        size_t length = ((size_t)block->dim - phase + dilation - 1) / dilation;
        int8_t *in = start;
        hd_clear_margins(in, 1, length);
        for (size_t at = 0; at < length; at++) {
            in[at] = query[phase + at * dilation];
        }
        for (int32_t index = 0; index < block->n_layers; index++) {
            /* Layers write at the two ends of the room in turn. */
            const hd_convolution *layer = &block->layers[index];
            int8_t *out = index % 2 ? start : end - (size_t)layer->outputs * (length + HD_MARGIN);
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
