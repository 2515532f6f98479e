/* The quantizer. It works on a float's bits, so no compiler flag or missing FPU can change its answer. */
#ifndef HD_QUANTIZE_H
#define HD_QUANTIZE_H

#include "base.h"

HD_INLINE int hd_is_nan(uint32_t bits) {
    return (bits & UINT32_C(0x7FFFFFFF)) > UINT32_C(0x7F800000);
}

/* clip(round_half_even(value * 2^shift) - zero, -63, 63), with NaN at 0. */
HD_INLINE int32_t hd_quantize(uint32_t bits, int32_t shift, int32_t zero) {
    int32_t exponent = (int32_t)((bits >> 23) & 0xFF);
    uint32_t steps = (bits & UINT32_C(0x7FFFFF)) | UINT32_C(0x800000);
    int32_t dropped = 150 - exponent - shift; /* the value is steps / 2^dropped */
    if (hd_is_nan(bits)) {
        return 0;
    }
    if (exponent == 0xFF || dropped < -2) {
        steps = UINT32_C(1) << 26; /* beyond any zero */
    } else if (dropped <= 0) {
        steps <<= -dropped;
    } else if (dropped <= 24) {
        steps = (steps + (UINT32_C(1) << (dropped - 1)) - 1 + ((steps >> dropped) & 1)) >> dropped;
    } else {
        steps = 0;
    }
    return hd_clip((bits >> 31 ? -(int32_t)steps : (int32_t)steps) - zero, HD_VECTOR_LIMIT);
}

#endif
