/* USART0 of an ATmega, which takes over its pins once it is on. Define CPU_HERTZ, then include this. */
#include <avr/io.h>

#include "board.h"

void uart_open(void) {
    /* At 16 MHz, double speed is 2.1% off BAUD and normal speed 3.5%. */
    UCSR0A = _BV(U2X0);
    UBRR0 = BAUD_DIVISOR(CPU_HERTZ / 8) - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
}

uint8_t uart_receive(void) {
    loop_until_bit_is_set(UCSR0A, RXC0);
    return UDR0;
}

void uart_send(uint8_t byte) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}
