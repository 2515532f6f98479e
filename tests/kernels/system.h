/* Calls run(), and gives it put(): in simavr, with a C library, under qemu-user, or by semihosting. */
static void run(void);

#if defined(__AVR__)
#include <avr/io.h>
#include <avr/sleep.h>

static void put(char letter) {
    UCSR0B = 1 << TXEN0;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)letter;
}

int main(void) {
    run();
    sleep_mode(); /* with interrupts off, that ends the simulation */
}

#elif __STDC_HOSTED__
#include <stdio.h>

static void put(char letter) {
    putchar(letter);
}

int main(void) {
    run();
    return 0;
}

#elif defined(__riscv)
static void call_linux(uintptr_t call, uintptr_t first, const char *letter) {
    __asm__ volatile("mv a7, %0; mv a0, %1; mv a1, %2; li a2, 1; ecall"
                     :
                     : "r"(call), "r"(first), "r"(letter)
                     : "a0", "a1", "a2", "a7", "memory");
}

static void put(char letter) {
    call_linux(64, 1, &letter);
}

void _start(void) {
    run();
    call_linux(93, 0, NULL);
}

#else
static void call_debugger(uintptr_t call, uintptr_t argument) {
    __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab" : : "r"(call), "r"(argument) : "r0", "r1", "memory");
}

static void put(char letter) {
    call_debugger(0x03, (uintptr_t)&letter);
}

static void stop(void) {
    call_debugger(0x18, 0x20026);
}

void _start(void) {
    void (*volatile apart)(void) = run; /* or its vector registers would be saved before they are on */
#if defined(__ARM_FEATURE_MVE)
    *(volatile uint32_t *)0xE000ED88 = 0xF << 20;
    __asm__ volatile("dsb; isb");
#endif
    apart();
    stop();
}

/* Reset, NMI and hard fault. cortex_m.ld puts the stack pointer before them. */
__attribute__((used, section(".vectors"))) static void (*const vectors[])(void) = {_start, stop, stop};
#endif
