/* The FE310's UART0 on GPIO 16 and 17, which the HiFive1 wires to the second port of its USB chip. */
#include "board.h"

#define CRYSTAL_HERTZ 16000000UL

#define PRCI_HFROSCCFG REGISTER(0x10008000)
#define PRCI_HFXOSCCFG REGISTER(0x10008004)
#define PRCI_PLLCFG REGISTER(0x10008008)
#define PRCI_PLLOUTDIV REGISTER(0x1000800C)
#define OSCILLATOR_ON BIT(30)
#define OSCILLATOR_READY BIT(31)
#define PLLSEL BIT(16)
#define PLLREFSEL BIT(17)
#define PLLBYPASS BIT(18)
#define PLLOUTDIVBY1 BIT(8)

#define GPIO_IOF_EN REGISTER(0x10012038)
#define GPIO_IOF_SEL REGISTER(0x1001203C)
#define UART_PINS (BIT(16) | BIT(17))

#define UART_TXDATA REGISTER(0x10013000)
#define UART_RXDATA REGISTER(0x10013004)
#define UART_TXCTRL REGISTER(0x10013008)
#define UART_RXCTRL REGISTER(0x1001300C)
#define UART_DIV REGISTER(0x10013018)
#define TX_FULL BIT(31)
#define RX_EMPTY BIT(31)
#define ENABLE BIT(0)

/* The ring oscillator is too loose for a baud rate. It carries the core while the PLL's path, which the
 * boot loader may have left selected, changes to pass the crystal straight through. */
static void run_from_crystal(void) {
    PRCI_HFROSCCFG |= OSCILLATOR_ON;
    PRCI_HFXOSCCFG |= OSCILLATOR_ON;
    while (!(PRCI_HFROSCCFG & PRCI_HFXOSCCFG & OSCILLATOR_READY)) {
    }
    PRCI_PLLCFG &= ~PLLSEL;
    PRCI_PLLCFG |= PLLREFSEL | PLLBYPASS;
    PRCI_PLLOUTDIV = PLLOUTDIVBY1;
    PRCI_PLLCFG |= PLLSEL;
}

void uart_open(void) {
    run_from_crystal();
    UART_DIV = BAUD_DIVISOR(CRYSTAL_HERTZ) - 1;
    UART_TXCTRL = ENABLE;
    UART_RXCTRL = ENABLE;
    GPIO_IOF_SEL &= ~UART_PINS;
    GPIO_IOF_EN |= UART_PINS;
}

uint8_t uart_receive(void) {
    uint32_t data;

    do
        data = UART_RXDATA;
    while (data & RX_EMPTY);
    return (uint8_t)data;
}

void uart_send(uint8_t byte) {
    while (UART_TXDATA & TX_FULL) {
    }
    UART_TXDATA = byte;
}
