/* Start-up for every 32-bit RISC-V in machine mode. */
#include "start.h"

__attribute__((used)) void start(void) {
    fill_ram_and_run();
}

/* A trap lands here too: the host hears a restart at once, where it would have to wait out a silence.
 * The CSR instructions are spelled by number, which assemblers take with or without Zicsr in -march. */
__asm__(".pushsection .start, \"ax\"\n"
        ".global reset\n"
        ".balign 4\n"
        "reset:\n"
        "    .insn i SYSTEM, 7, zero, x8, 0x300\n" /* csrci mstatus, MIE */
        "    la t0, reset\n"
        "    .insn i SYSTEM, 1, zero, t0, 0x305\n" /* csrw mtvec, t0 */
        "    la sp, stack_top\n"
        "    tail start\n"
        ".popsection");
