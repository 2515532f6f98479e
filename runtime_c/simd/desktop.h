/* What x86 and NEON share. The architecture gives hd_vector, of HD_VECTOR_BYTES, and a few operations on it.
 */
#ifndef HD_SIMD_DESKTOP_H
#define HD_SIMD_DESKTOP_H

#define HD_CHUNK 1024

#include "../scalar/popcount_dots.h"
#include "accumulate.h"
#include "convolve.h"
#include "dots.h"

#endif
