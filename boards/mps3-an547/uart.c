/* UART0, clocked at 25 MHz by the FPGA. */
#define UART 0x49303000
#define UART_HERTZ 25000000UL

#include "cmsdk_uart.h"
