#include "measure.h"

#define PAINT 0xC3
#define MOST_PAINTED 0x7FFF
#define OWN_FRAME 32 /* left unpainted, as the painter stands on it */

extern uint8_t __bss_end[];

static uint8_t *top;
static volatile uint8_t *bottom;
static uint64_t ticks;

__attribute__((noinline)) void measure_begin(uint8_t *stack) {
    const size_t room = (size_t)(stack - __bss_end);

    top = stack;
    bottom = stack - (room < MOST_PAINTED ? room : MOST_PAINTED);
    for (volatile uint8_t *byte = stack - OWN_FRAME; byte > bottom;)
        *--byte = PAINT;
    counter_start();
}

__attribute__((noinline)) void measure_end(void) {
    ticks = counter_stop();
}

void measure_write(uint8_t *to) {
    while (bottom < top && *bottom == PAINT)
        bottom++;
    uint32_t depth = (uint32_t)(top - bottom);
    uint64_t taken = ticks;

    /* The hooks' own ticks. */
    measure_begin(stack_pointer());
    measure_end();
    taken -= ticks;

    for (uint8_t i = 0; i < 8; i++, taken >>= 8)
        *to++ = (uint8_t)taken;
    for (uint8_t i = 0; i < 4; i++, depth >>= 8)
        *to++ = (uint8_t)depth;
}
