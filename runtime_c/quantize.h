/* The quantizer. It works on a float's bits, so no compiler flag or missing FPU can change its answer. */
#ifndef HD_QUANTIZE_H
#define HD_QUANTIZE_H

#include "base.h"

HD_INLINE int hd_is_nan(uint32_t bits) {
    return bits << 1 > UINT32_C(0xFF000000);
}

#define HD_NO_STEPS (-1)

/* round_half_even(|value| * 2^shift), or something beyond any zero if that is larger, or HD_NO_STEPS for NaN.
 */
HD_INLINE int32_t hd_steps(uint32_t bits, int32_t shift) {
    uint32_t exponent = bits << 1 >> 24, mantissa = bits << 8 | UINT32_C(0x80000000);
    int32_t dropped = 157 - shift - (int32_t)exponent; /* twice the value is mantissa / 2^dropped */
    if (dropped > 31) {
        return 0;
    }
    if (dropped < 5 || exponent == 0xFF) {
        return hd_is_nan(bits) ? HD_NO_STEPS : INT32_C(1) << 26;
    }
    /* A tie would round up, so an even number is first made a little smaller. */
    return (int32_t)((((mantissa - 1 + (mantissa >> dropped >> 1 & 1)) >> dropped) + 1) >> 1);
}

/* clip(round_half_even(value * 2^shift) - zero, -63, 63), with NaN at 0. */
HD_INLINE int32_t hd_quantize(uint32_t bits, int32_t shift, int32_t zero) {
    int32_t steps = hd_steps(bits, shift), sign = -(int32_t)(bits >> 31);
    return steps < 0 ? 0 : hd_clip((steps ^ sign) - sign - zero, HD_VECTOR_LIMIT);
}

#endif
