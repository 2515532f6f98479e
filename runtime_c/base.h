/* What every part of the runtime needs: reads from flash, narrow arrays and integer helpers.
 *
 * The runtime is headers of static functions, which one generated file includes. So any number of models
 * link into one firmware, and the compiler sees each model's sizes. It uses no heap, no library and no
 * float arithmetic. Each struct mirrors, field by field, the Python stage of the same name, whose checks
 * prove that no sum here overflows. */
#ifndef HD_BASE_H
#define HD_BASE_H

#include <stddef.h>
#include <stdint.h>

/* The generated source checks this, so that it is never built against another runtime. */
#define HD_RUNTIME_VERSION 1

#define HD_ERROR_ARGUMENT (-1)
#define HD_ERROR_SELF_TEST (-2)
#define HD_ERROR_FLASH (-5)

#define HD_VECTOR_LIMIT 63

#if defined(__GNUC__)
#define HD_FUNCTION static __attribute__((unused))
#define HD_INLINE static inline __attribute__((always_inline, unused))
#define HD_APART static __attribute__((noinline, unused)) /* keeps a loop's registers to itself */
#define HD_RESTRICT __restrict
/* Hides what a variable holds, where the compiler would otherwise rewrite a loop into a slower one. */
#define HD_OPAQUE(variable) __asm__("" : "+r"(variable))
typedef uint32_t hd_word __attribute__((may_alias)); /* four aligned bytes of any type */
#else
#define HD_FUNCTION static
#define HD_INLINE static inline
#define HD_APART static
#define HD_RESTRICT
#define HD_OPAQUE(variable) ((void)0)
#endif

/* Unroll the next loop, which turns shifts and indexes into constants; or leave it, which saves flash. */
#if defined(__clang__)
#define HD_UNROLL _Pragma("unroll")
#define HD_ROLLED _Pragma("nounroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define HD_UNROLL _Pragma("GCC unroll 16")
#define HD_ROLLED
#else
#define HD_UNROLL
#define HD_ROLLED
#endif

/* Unroll the next loop by eight, unless the compiler can do better with vectors. */
#if (defined(__thumb2__) && !defined(__ARM_FEATURE_MVE) && !defined(__ARM_NEON)) &&                          \
    (defined(__clang__) || __GNUC__ >= 8)
#define HD_BY_EIGHTS _Pragma("GCC unroll 8")
#else
#define HD_BY_EIGHTS
#endif

/* Called with a stage's position as that stage begins. Define it to profile. */
#ifndef HD_TRACE
#define HD_TRACE(stage) ((void)0)
#endif

#if defined(__AVR__)
#include <avr/pgmspace.h>
#define HD_FLASH PROGMEM
#define HD_READ_U8(address) pgm_read_byte(address)
#define HD_READ_U16(address) pgm_read_word(address)
#define HD_READ_U32(address) pgm_read_dword(address)
#else
#define HD_FLASH
#define HD_READ_U8(address) (*(const uint8_t *)(address))
#define HD_READ_U16(address) (*(const uint16_t *)(address))
#define HD_READ_U32(address) (*(const uint32_t *)(address))
#endif
#define HD_READ_I8(address) ((int8_t)HD_READ_U8(address))

/* An AVR's pointers reach 64 KB, and its linker says nothing when a firmware's constants pass that. Its
 * scripts put the constructors just after them. */
#if defined(__AVR__) && FLASHEND > 0xFFFF
extern const char __ctors_start;
#define HD_FLASH_STATUS (__extension__ pgm_get_far_address(__ctors_start) >> 16 ? HD_ERROR_FLASH : 0)
#else
#define HD_FLASH_STATUS 0
#endif

/* C leaves the shift of a negative number to the compiler. */
typedef char hd_needs_arithmetic_shift[(-3 >> 1) == -2 ? 1 : -1];

/* An int32 array as base + step * index + offsets[index], with offsets of `width` bytes, or none. */
typedef struct {
    const void *offsets;
    int32_t count, base, step, width;
} hd_ints;

HD_INLINE int32_t hd_int_at(const hd_ints *ints, size_t index) {
#if defined(HD_WIDE_INTS)
    /* The host library meets its models at run time, so it is handed the plain values. */
    return ((const int32_t *)ints->offsets)[index];
#else
    uint32_t value = (uint32_t)ints->base + (uint32_t)ints->step * (uint32_t)index;
    if (ints->width == 1) {
        value += HD_READ_U8((const uint8_t *)ints->offsets + index);
    } else if (ints->width == 2) {
        value += HD_READ_U16((const uint16_t *)ints->offsets + index);
    } else if (ints->width == 4) {
        value += HD_READ_U32((const uint32_t *)ints->offsets + index);
    }
    return (int32_t)value;
#endif
}

/* The position of `value` among `count` rising values from `low` on, or -1. */
HD_INLINE int32_t hd_int_search(const hd_ints *ints, size_t low, size_t count, int32_t value) {
    while (count > 1) {
        size_t half = count / 2;
        low += hd_int_at(ints, low + half) <= value ? half : 0;
        count -= half;
    }
    return hd_int_at(ints, low) == value ? (int32_t)low : -1;
}

HD_INLINE int32_t hd_int_find(const hd_ints *ints, int32_t value) {
    return hd_int_search(ints, 0, (size_t)ints->count, value);
}

/* The four bytes of the caller's float or uint32 number `index`, at any alignment. */
HD_INLINE uint32_t hd_load_word(const void *array, size_t index) {
    const unsigned char *bytes = (const unsigned char *)array + 4 * index;
#if defined(__GNUC__)
    typedef struct __attribute__((packed, may_alias)) {
        uint32_t value;
    } unaligned;
#if (defined(__arm__) && !defined(__ARM_FEATURE_UNALIGNED)) || defined(__riscv)
    if (__builtin_expect((uintptr_t)array % 4 == 0, 1)) { /* these cores would go byte by byte */
        return ((const volatile hd_word *)array)[index];  /* volatile, or it is merged with the slow load */
    }
#endif
    return ((const unaligned *)bytes)->value;
#else
    uint32_t value;
    for (size_t i = 0; i < 4; i++) {
        ((unsigned char *)&value)[i] = bytes[i];
    }
    return value;
#endif
}

/* Copy from any alignment to that of a word. */
HD_INLINE void hd_copy(int8_t *to, const int8_t *from, size_t count) {
    size_t at = 0;
#if defined(__GNUC__) && !defined(__AVR__)
    for (; (uintptr_t)from % 4 == 0 && at < count / 16 * 16; at += 16) {
        const hd_word *words = (const hd_word *)(const void *)(from + at);
        uint32_t four[4] = {words[0], words[1], words[2], words[3]};
        HD_UNROLL for (size_t i = 0; i < 4; i++) {
            ((hd_word *)(void *)(to + at))[i] = four[i];
        }
    }
#endif
    HD_ROLLED for (; at < count; at++) {
        to[at] = from[at];
    }
}

/* The high word of a product. */
HD_INLINE int32_t hd_high_product(int32_t a, int32_t b) {
    return (int32_t)(((int64_t)a * b) >> 32);
}

HD_INLINE int32_t hd_abs(int32_t value) {
    return value < 0 ? -value : value;
}

HD_INLINE int32_t hd_clip(int32_t value, int32_t limit) {
#if defined(__GNUC__) && (defined(__thumb__) || defined(__riscv)) && !defined(__ARM_FEATURE_MVE) &&          \
    !defined(__riscv_zbb)
    /* With no instruction for a minimum, one test that mostly passes is the shortest way. */
    if (__builtin_expect((uint32_t)value + (uint32_t)limit > 2 * (uint32_t)limit, 0)) {
        __asm__ volatile(""); /* keeps it a branch */
        value = (limit ^ value >> 31) - (value >> 31);
    }
    return value;
#else
    value = value > limit ? limit : value;
    return value < -limit ? -limit : value;
#endif
}

/* value / 2^shift, with halves rounded up. */
HD_INLINE int32_t hd_round_shift(int32_t value, int32_t shift) {
    return (value + (((int32_t)1 << shift) >> 1)) >> shift;
}

HD_INLINE size_t hd_min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

#endif
