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

#define HD_VECTOR_LIMIT 63

#if defined(__GNUC__)
#define HD_FUNCTION static __attribute__((unused))
#define HD_INLINE static inline __attribute__((always_inline, unused))
#else
#define HD_FUNCTION static
#define HD_INLINE static inline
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

/* The position of `value` in a rising array, or -1. */
HD_INLINE int32_t hd_int_find(const hd_ints *ints, int32_t value) {
    size_t low = 0, count = (size_t)ints->count;
    while (count > 1) {
        size_t half = count / 2;
        low += hd_int_at(ints, low + half) <= value ? half : 0;
        count -= half;
    }
    return hd_int_at(ints, low) == value ? (int32_t)low : -1;
}

/* The four bytes of the caller's float or uint32 number `index`, at any alignment. */
HD_INLINE uint32_t hd_load_word(const void *array, size_t index) {
    const unsigned char *bytes = (const unsigned char *)array + 4 * index;
#if defined(__GNUC__)
    typedef struct __attribute__((packed, may_alias)) {
        uint32_t value;
    } unaligned;
    return ((const unaligned *)bytes)->value;
#else
    uint32_t value;
    for (size_t i = 0; i < 4; i++) {
        ((unsigned char *)&value)[i] = bytes[i];
    }
    return value;
#endif
}

HD_INLINE int32_t hd_clip(int32_t value, int32_t limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* value / 2^shift, with halves rounded up. */
HD_INLINE int32_t hd_round_shift(int32_t value, int32_t shift) {
    return (value + (((int32_t)1 << shift) >> 1)) >> shift;
}

HD_INLINE size_t hd_min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

#endif
