/* The firmware's link on the host, with standard input and output as its UART: board [ONE_IN]
 * With ONE_IN, about one byte in that many is changed or lost, in each direction. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "board.h"
#include "link.h"
#include "probe.h"

static int one_in;

static int survives(uint8_t *byte) {
    if (!one_in || rand() % one_in)
        return 1;
    *byte ^= (uint8_t)(1 << rand() % 8);
    return rand() % 2;
}

void uart_send(uint8_t byte) {
    if (survives(&byte) && write(1, &byte, 1) != 1)
        exit(0);
}

static int is(const char *word, const uint8_t *request, size_t length) {
    return length == strlen(word) && memcmp(word, request, length) == 0;
}

/* Answers with how many calls have run, and the request. */
size_t probe_call(const uint8_t *request, size_t length, uint8_t *response) {
    static uint16_t calls;

    if (is("slow", request, length))
        sleep(1);
    if (is("hang", request, length))
        pause();
    if (is("reset", request, length))
        execl("/proc/self/exe", "board", (char *)NULL);
    if (is("unplug", request, length))
        exit(0);
    calls++;
    memcpy(response, &calls, 2);
    memcpy(response + 2, request, length);
    return 2 + length;
}

int main(int argc, char **argv) {
    one_in = argc > 1 ? atoi(argv[1]) : 0;
    link_start();
    for (uint8_t byte; read(0, &byte, 1) == 1;)
        if (survives(&byte))
            link_receive(byte);
    return 0;
}
