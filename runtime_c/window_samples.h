/* Raw samples to lines: one channel's samples over a window, as 16 unsigned bits in the order of time. */
#ifndef HD_WINDOW_SAMPLES_H
#define HD_WINDOW_SAMPLES_H

#include "activation.h"
#include "bits.h"
#include "quantize.h"

#define HD_SAMPLE_ZERO INT32_C(32768)
#define HD_FAR_STEPS (UINT32_C(1) << 26) /* beyond any zero */

typedef struct {
    int32_t n_features, length, hop;
    hd_ints source, shift, zero;
    hd_ints statistic, first, second, span;
    hd_activation activation;
} hd_window;

/* trunc(size * 2^shift), up to HD_FAR_STEPS. */
HD_INLINE uint32_t hd_scale_size(uint32_t size, int32_t shift) {
    if (shift < 0) {
        return shift < -31 ? 0 : size >> -shift;
    }
    if (shift > 26) {
        return size ? HD_FAR_STEPS : 0;
    }
    return size > HD_FAR_STEPS >> shift ? HD_FAR_STEPS : size << shift;
}

/* trunc(value * 2^shift) - zero + HD_SAMPLE_ZERO, clipped to 16 bits, for the bits of a count or a float. */
HD_INLINE uint16_t hd_sample(uint32_t bits, int is_count, int32_t shift, int32_t zero) {
    uint32_t size = (bits & UINT32_C(0x7FFFFF)) | UINT32_C(0x800000);
    int32_t sample, dropped = 150 - shift - (int32_t)((bits >> 23) & 0xFF);
    if (is_count) {
        size = hd_scale_size(bits >> 31 ? 0 - bits : bits, shift);
    } else if ((uint32_t)dropped < 32) { /* nearly always; never an infinity, as the shift is -100 or more */
        size >>= dropped;
    } else if (hd_is_nan(bits)) {
        return (uint16_t)HD_SAMPLE_ZERO;
    } else {
        size = hd_scale_size(size, -dropped);
    }
    sample = (bits >> 31 ? -(int32_t)size : (int32_t)size) + (HD_SAMPLE_ZERO - zero);
    return (uint16_t)(sample < 0 ? 0 : sample > INT32_C(65535) ? INT32_C(65535) : sample);
}

HD_INLINE void hd_line_of_samples(const hd_window *window, size_t channel, const void *samples, int is_count,
                                  uint16_t *line) {
    int32_t shift = hd_int_at(&window->shift, channel), zero = hd_int_at(&window->zero, channel);
    size_t at = (size_t)hd_int_at(&window->source, channel);
    for (size_t t = 0; t < (size_t)window->length; t++, at += (size_t)window->n_features) {
        line[t] = hd_sample(hd_load_word(samples, at), is_count, shift, zero);
    }
}

/* The self-test's window: seeded counts that fill an eighth of each channel's range. */
HD_FUNCTION void hd_line_of_test(const hd_window *window, size_t channel, uint16_t *line) {
    uint32_t counter = (uint32_t)hd_int_at(&window->source, channel);
    for (size_t t = 0; t < (size_t)window->length; t++, counter += (uint32_t)window->n_features) {
        line[t] = (uint16_t)((uint32_t)HD_SAMPLE_ZERO - 4096 + (hd_seeded_word(1, counter) >> 19));
    }
}

#endif
