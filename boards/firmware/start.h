/* The part of start-up that Arm and RISC-V share. sections.ld defines the symbols. */
#ifndef START_H
#define START_H

#include <stdint.h>

extern uint32_t data_load[], data_start[], data_end[], __bss_end[], stack_top[];

int main(void);

static inline void fill_ram_and_run(void) {
    const uint32_t *from = data_load;
    volatile uint32_t *to = data_start; /* or the loops become calls into a C library */

    while (to < data_end)
        *to++ = *from++;
    while (to < __bss_end)
        *to++ = 0;
    main();
}

#endif
