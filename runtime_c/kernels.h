/* Chooses the inner loops at compile time. Define HD_PORTABLE to force the ones in portable/, which define
 * what every other set computes.
 *
 * A set has four kernels: hd_dots, hd_sign_dots, hd_accumulate and hd_convolve. HD_CHUNK is how many rows
 * the first two are given at once. It bounds the stack, whatever the size of the model. */
#ifndef HD_KERNELS_H
#define HD_KERNELS_H

/* The fast kernels read bytes as lanes of a word, and use the dialect of GCC and clang. */
#if defined(HD_PORTABLE) || !defined(__GNUC__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#define HD_KERNEL_NAME "portable"
#define HD_CHUNK 32
#include "portable/accumulate.h"
#include "portable/convolve.h"
#include "portable/dots.h"
#include "portable/sign_dots.h"

#elif defined(__AVX2__)
#if defined(__AVX512VBMI__) && defined(__AVX512VNNI__)
#define HD_KERNEL_NAME "avx512"
#include "x86/avx512.h"
#else
#define HD_KERNEL_NAME "avx2"
#include "x86/avx2.h"
#endif
#include "x86/four_dots.h"
#include "simd/desktop.h"

#elif defined(__aarch64__) && defined(__ARM_NEON)
#define HD_KERNEL_NAME "neon"
#include "neon/neon.h"
#include "neon/four_dots.h"
#include "simd/desktop.h"

#elif defined(__ARM_FEATURE_MVE)
#define HD_KERNEL_NAME "helium"
#define HD_CHUNK 128
#include "helium/convolve.h"
#include "helium/dots.h"
#include "helium/sign_dots.h"
#include "simd/accumulate.h"

#elif defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__)
#define HD_KERNEL_NAME "dsp"
#define HD_CHUNK 64
#include "dsp/accumulate.h"
#include "dsp/dots.h"
#if defined(__ARM_FEATURE_UNALIGNED) /* it reads taps four at a time, wherever they start */
#include "dsp/convolve.h"
#else
#include "scalar/convolve.h"
#endif
#include "scalar/sign_dots.h"

#elif defined(__riscv_zbb)
#define HD_KERNEL_NAME "riscv-zbb"
#define HD_CHUNK 64
#include "riscv/dots.h"
#include "scalar/accumulate.h"
#include "scalar/convolve.h"
#include "scalar/popcount_dots.h"

#elif defined(__AVR__)
#define HD_KERNEL_NAME "avr"
#define HD_CHUNK 32
#include "avr/accumulate.h"
#include "avr/dots.h"
#include "avr/sign_dots.h"
#include "portable/convolve.h"

#else
#if defined(__thumb__) && !defined(__thumb2__)
#define HD_KERNEL_NAME "cortex-m0"
#include "cortex_m0/look_up.h"
#elif defined(__riscv)
#define HD_KERNEL_NAME "riscv"
#include "scalar/look_up.h"
#else
#define HD_KERNEL_NAME "scalar"
#include "scalar/look_up.h"
#endif
#define HD_CHUNK 64
#include "scalar/accumulate.h"
#include "scalar/convolve.h"
#include "scalar/dots.h"
#include "scalar/sign_dots.h"
#endif

#endif
