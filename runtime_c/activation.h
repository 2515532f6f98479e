/* An encoder's sums to a query. */
#ifndef HD_ACTIVATION_H
#define HD_ACTIVATION_H

#include "base.h"

typedef struct {
    int32_t bits, shift;
    hd_ints bias, gain;
} hd_activation;

/* `one_bit` is whether `bits` is 1. A long loop decides that outside, or it would not become vectors. */
HD_INLINE int8_t hd_activate_as(const hd_activation *activation, int one_bit, size_t dimension, int32_t sum) {
    int32_t centred = sum + hd_int_at(&activation->bias, dimension);
    if (one_bit) {
        return (int8_t)(centred >> 31 | 1);
    }
    return (int8_t)hd_clip(
        hd_round_shift(centred * hd_int_at(&activation->gain, dimension), activation->shift),
        (1 << (activation->bits - 1)) - 1);
}

HD_INLINE int8_t hd_activate(const hd_activation *activation, size_t dimension, int32_t sum) {
    return hd_activate_as(activation, activation->bits == 1, dimension, sum);
}

#endif
