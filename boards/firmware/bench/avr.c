/* Timer 1 on the undivided clock, so that a tick is a cycle. */
#include <avr/interrupt.h>

#include "measure.h"

static volatile uint32_t wraps;

ISR(TIMER1_OVF_vect) {
    wraps++;
}

void counter_start(void) {
    wraps = 0;
    TIMSK1 = _BV(TOIE1);
    TCCR1B = _BV(CS10);
    TCNT1 = 0;
    sei();
}

uint64_t counter_stop(void) {
    cli();
    const uint16_t rest = TCNT1;
    TCCR1B = 0;
    const uint8_t unserved = bit_is_set(TIFR1, TOV1) && rest < 0x8000;
    TIFR1 = _BV(TOV1);
    return (uint64_t)(wraps + unserved) << 16 | rest;
}
