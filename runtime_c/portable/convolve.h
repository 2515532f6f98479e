#ifndef HD_PORTABLE_CONVOLVE_H
#define HD_PORTABLE_CONVOLVE_H

#include "../base.h"

/* One output of a convolution: `overlap` products in each of `inputs` channels. Weights are in flash. */
HD_FUNCTION int32_t hd_convolve(const int8_t *weights, size_t taps, const int8_t *signal, size_t length,
                                size_t inputs, size_t overlap) {
    int32_t sum = 0;
    for (size_t input = 0; input < inputs; input++) {
        for (size_t tap = 0; tap < overlap; tap++) {
            sum += HD_READ_I8(weights + input * taps + tap) * signal[input * length + tap];
        }
    }
    return sum;
}

#endif
