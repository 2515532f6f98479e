/* Start-up for every Cortex-M. No interrupt is ever enabled, so the vectors end with the core's own. */
#include "board.h"
#include "start.h"

#define AIRCR REGISTER(0xE000ED0C)
#define AIRCR_RESET_SYSTEM 0x05FA0004UL
#define CPACR REGISTER(0xE000ED88)
#define CPACR_FPU_AND_HELIUM (0xFUL << 20)

void reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    CPACR |= CPACR_FPU_AND_HELIUM;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    fill_ram_and_run();
}

/* The host hears a restart at once, where it would have to wait out a silence. */
static void restart(void) {
    AIRCR = AIRCR_RESET_SYSTEM;
    for (;;) {
    }
}

void on_systick(void) __attribute__((weak, alias("restart")));

__attribute__((used, section(".start"))) static const struct {
    uint32_t *stack;
    void (*reset)(void);
    void (*faults[5])(void);
    void (*unused[8])(void);
    void (*systick)(void);
} vectors = {stack_top, reset, {restart, restart, restart, restart, restart}, {0}, on_systick};
