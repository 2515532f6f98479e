/* A probe small enough for the tests to reach the ends of its buffers. */
#include <stddef.h>
#include <stdint.h>

#define PROBE_REQUEST_BYTES 62
#define PROBE_RESPONSE_BYTES 64

size_t probe_call(const uint8_t *request, size_t length, uint8_t *response);
