/* USART0 on pins 0 and 1, which the Uno wires to its USB chip. */
#define CPU_HERTZ 16000000UL

#include "avr_uart.h"
