/* The probe as a program. Each request and each response is a 32-bit length, then that many bytes.
 * An argument says how often to run each request, for timing. */
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "probe.h"

static uint32_t request[PROBE_REQUEST_BYTES / 4], response[PROBE_RESPONSE_BYTES / 4];

int main(int argc, char **argv) {
    long repeats = argc > 1 ? atol(argv[1]) : 1;
    uint32_t length;
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    while (fread(&length, 4, 1, stdin) == 1) {
        if (length > sizeof request || fread(request, 1, length, stdin) != length) {
            return 1;
        }
        for (long i = 1; i < repeats; i++) {
            probe_call((const uint8_t *)request, length, (uint8_t *)response);
        }
        length = (uint32_t)probe_call((const uint8_t *)request, length, (uint8_t *)response);
        fwrite(&length, 4, 1, stdout);
        fwrite(response, 1, length, stdout);
    }
    return 0;
}
