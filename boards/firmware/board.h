/* What a board's folder gives the firmware: a UART at BAUD, 8 data bits, no parity, 1 stop bit. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#define BAUD 115200UL

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define BIT(n) (1UL << (n))

/* The whole number nearest to hertz / BAUD. */
#define BAUD_DIVISOR(hertz) (((hertz) + BAUD / 2) / BAUD)

/* Sets up the clock, the pins and the UART. */
void uart_open(void);

/* Both wait until they can. */
uint8_t uart_receive(void);
void uart_send(uint8_t byte);

#endif
