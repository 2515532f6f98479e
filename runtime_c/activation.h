/* An encoder's sums to a query. */
#ifndef HD_ACTIVATION_H
#define HD_ACTIVATION_H

#include "base.h"

typedef struct {
    int32_t bits, shift;
    hd_ints bias, gain;
} hd_activation;

HD_INLINE int8_t hd_activate(const hd_activation *activation, size_t dimension, int32_t sum) {
    int32_t centred = sum + hd_int_at(&activation->bias, dimension);
    if (activation->bits == 1) {
        return centred >= 0 ? 1 : -1;
    }
    return (int8_t)hd_clip(
        hd_round_shift(centred * hd_int_at(&activation->gain, dimension), activation->shift),
        (1 << (activation->bits - 1)) - 1);
}

#endif
