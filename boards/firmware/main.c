/* The firmware of every board: it hands each call that arrives over the UART to the model's probe. */
#include "board.h"
#include "link.h"

int main(void) {
    uart_open();
    link_start();
    for (;;)
        link_receive(uart_receive());
}
