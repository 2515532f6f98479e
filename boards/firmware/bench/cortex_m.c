/* SysTick on the core's clock. Under QEMU's icount, every instruction takes the same number of ticks. */
#include "board.h"
#include "measure.h"

#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define SYST_CVR REGISTER(0xE000E018)
#define RUN_AND_INTERRUPT (BIT(0) | BIT(1))
#define CORE_CLOCK BIT(2)
#define PERIOD BIT(24)

static volatile uint32_t wraps;

void on_systick(void) {
    wraps++;
}

void counter_start(void) {
    wraps = 0;
    SYST_RVR = PERIOD - 1;
    SYST_CVR = 0;
    SYST_CSR = CORE_CLOCK | RUN_AND_INTERRUPT;
}

uint64_t counter_stop(void) {
    SYST_CSR = CORE_CLOCK;
    const uint32_t rest = (PERIOD - SYST_CVR) % PERIOD;
    return (uint64_t)wraps * PERIOD + rest;
}
