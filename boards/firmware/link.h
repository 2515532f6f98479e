/* The board's end of the serial protocol, which docs/boards.md specifies. */
#ifndef LINK_H
#define LINK_H

#include <stdint.h>

/* Tells whoever listens that the board has started, and so has forgotten every earlier call. */
void link_start(void);

/* Takes the next byte from the line. The last byte of a sound frame sends the reply.
 * A call reaches the probe once, however often it is sent. */
void link_receive(uint8_t byte);

#endif
