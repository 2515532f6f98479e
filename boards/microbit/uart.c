/* The nRF51822's UART0, on the two pins that lead to the micro:bit's USB interface chip. */
#include "board.h"

#define TX_PIN 24
#define RX_PIN 25

#define CLOCK_HFCLKSTART REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED REGISTER(0x40000100)

#define GPIO_OUTSET REGISTER(0x50000508)
#define GPIO_PIN_CNF(pin) REGISTER(0x50000700 + 4 * (pin))
#define PIN_OUTPUT 0x1
#define PIN_INPUT_PULLED_UP 0xC

#define UART_STARTRX REGISTER(0x40002000)
#define UART_STARTTX REGISTER(0x40002008)
#define UART_RXDRDY REGISTER(0x40002108)
#define UART_TXDRDY REGISTER(0x4000211C)
#define UART_ENABLE REGISTER(0x40002500)
#define UART_PSELTXD REGISTER(0x4000250C)
#define UART_PSELRXD REGISTER(0x40002514)
#define UART_RXD REGISTER(0x40002518)
#define UART_TXD REGISTER(0x4000251C)
#define UART_BAUDRATE REGISTER(0x40002524)
#define ENABLED 4
#define BAUDRATE_115200 0x01D7E000

void uart_open(void) {
    /* The RC oscillator that runs after reset is too loose for a baud rate: start the 16 MHz crystal. */
    CLOCK_HFCLKSTARTED = 0;
    CLOCK_HFCLKSTART = 1;
    while (!CLOCK_HFCLKSTARTED) {
    }

    GPIO_OUTSET = BIT(TX_PIN);
    GPIO_PIN_CNF(TX_PIN) = PIN_OUTPUT;
    GPIO_PIN_CNF(RX_PIN) = PIN_INPUT_PULLED_UP;

    UART_PSELTXD = TX_PIN;
    UART_PSELRXD = RX_PIN;
    UART_BAUDRATE = BAUDRATE_115200;
    UART_ENABLE = ENABLED;
    UART_STARTTX = 1;
    UART_STARTRX = 1;
}

uint8_t uart_receive(void) {
    while (!UART_RXDRDY) {
    }
    UART_RXDRDY = 0; /* first, as reading RXD raises the event again if another byte waits */
    return (uint8_t)UART_RXD;
}

void uart_send(uint8_t byte) {
    UART_TXDRDY = 0;
    UART_TXD = byte;
    while (!UART_TXDRDY) {
    }
}
