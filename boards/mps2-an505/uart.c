/* UART0, clocked at 20 MHz by the FPGA. */
#define UART 0x40200000
#define UART_HERTZ 20000000UL

#include "cmsdk_uart.h"
