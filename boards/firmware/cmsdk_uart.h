/* The APB UART of Arm's Cortex-M System Design Kit. Define UART and UART_HERTZ, then include this. */
#include "board.h"

#define DATA REGISTER(UART + 0x00)
#define STATE REGISTER(UART + 0x04)
#define CTRL REGISTER(UART + 0x08)
#define BAUDDIV REGISTER(UART + 0x10)

#define TX BIT(0) /* in STATE, the buffer is full; in CTRL, the direction is on */
#define RX BIT(1)

void uart_open(void) {
    BAUDDIV = BAUD_DIVISOR(UART_HERTZ);
    CTRL = TX | RX;
}

uint8_t uart_receive(void) {
    while (!(STATE & RX)) {
    }
    return (uint8_t)DATA;
}

void uart_send(uint8_t byte) {
    while (STATE & TX) {
    }
    DATA = byte;
}
