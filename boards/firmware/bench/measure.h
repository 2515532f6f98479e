/* `hdedge bench` builds the firmware with this header in front of every file. */
#ifndef MEASURE_H
#define MEASURE_H

#include <stddef.h>
#include <stdint.h>

#define PROBE_BEFORE() measure_begin(stack_pointer())
#define PROBE_AFTER() measure_end()
#define LINK_TRAILER_BYTES 12
#define LINK_TRAILER(to) measure_write(to)

void measure_begin(uint8_t *stack);
void measure_end(void);

/* What the last entry took: 8 bytes of counter ticks and 4 bytes of stack depth, little-endian. */
void measure_write(uint8_t *to);

/* Each architecture's file defines these. */
void counter_start(void);
uint64_t counter_stop(void);

static inline __attribute__((always_inline)) uint8_t *stack_pointer(void) {
    uint8_t *pointer;
#if defined(__AVR__)
    __asm__ volatile("in %A0, __SP_L__\n in %B0, __SP_H__\n adiw %0, 1" : "=w"(pointer));
#elif defined(__riscv)
    __asm__ volatile("mv %0, sp" : "=r"(pointer));
#else
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
#endif
    return pointer;
}

#endif
