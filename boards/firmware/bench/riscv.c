/* minstret, the count of retired instructions. */
#include "measure.h"

static uint32_t started;

static uint32_t retired(void) {
    uint32_t count;
    __asm__ volatile(".insn i SYSTEM, 2, %0, zero, 0xB02 - 0x1000" : "=r"(count)); /* csrr minstret */
    return count;
}

void counter_start(void) {
    started = retired();
}

uint64_t counter_stop(void) {
    return retired() - started;
}
