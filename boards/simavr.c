/* An AVR simulated by libsimavr, with USART0 on standard input and output: simavr CHIP IMAGE.bin
 *
 * simavr's own command cannot feed a UART. This one runs on the host, and is built on first use.
 */
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

#define CYCLES_PER_BYTE 1600 /* a little over a byte's time at 115200 baud and 16 MHz */
#define IDLE_ASKS 2000       /* looks at an empty UART, after which the firmware only waits for input */

static int line, full;
static unsigned idle_asks;

static void on_output(avr_irq_t *irq, uint32_t value, void *unused) {
    const uint8_t byte = (uint8_t)value;

    (void)irq, (void)unused;
    idle_asks = 0;
    if (write(line, &byte, 1) != 1)
        _exit(1);
}

static void on_full(avr_irq_t *irq, uint32_t value, void *unused) {
    (void)irq, (void)unused;
    full = (int)value;
}

/* libsimavr raises XON each time the firmware reads the status of a UART that has no input left. */
static void on_empty(avr_irq_t *irq, uint32_t value, void *unused) {
    (void)irq, (void)value, (void)unused;
    idle_asks++;
}

static avr_cycle_count_t feed(avr_t *avr, avr_cycle_count_t now, void *input) {
    struct pollfd waiting = {.fd = STDIN_FILENO, .events = POLLIN};
    uint8_t byte;

    (void)avr;
    if (!full && poll(&waiting, 1, idle_asks > IDLE_ASKS ? -1 : 0) > 0) {
        if (read(STDIN_FILENO, &byte, 1) != 1)
            _exit(0);
        idle_asks = 0;
        avr_raise_irq(input, byte);
    }
    return now + CYCLES_PER_BYTE;
}

int main(int argc, char **argv) {
    /* libsimavr prints to standard output, which must carry the UART alone. */
    line = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    avr_t *avr = argc == 3 ? avr_make_mcu_by_name(argv[1]) : NULL;
    FILE *image = avr ? fopen(argv[2], "rb") : NULL;
    if (!image || avr_init(avr) != 0) {
        fputs("simavr cannot load this chip and image\n", stderr);
        return 1;
    }
    avr->codeend = (uint32_t)fread(avr->flash, 1, avr->flashend + 1, image);

    uint32_t no_flags = 0; /* no console echo, no sleep in every poll */
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_output, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XOFF, on_full, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XON, on_empty, NULL);
    avr_cycle_timer_register(avr, CYCLES_PER_BYTE, feed, uart + UART_IRQ_INPUT);

    while (avr_run(avr) == cpu_Running) {
    }
    fputs("the simulated AVR crashed\n", stderr);
    return 1;
}
