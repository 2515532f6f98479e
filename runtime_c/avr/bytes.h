/* A matrix word as bytes, which is all that an AVR works on. */
#ifndef HD_AVR_BYTES_H
#define HD_AVR_BYTES_H

#include "../bits.h"

typedef union {
    uint32_t word;
    uint8_t bytes[4];
} hd_bytes;

HD_INLINE hd_bytes hd_matrix_bytes(const hd_bit_matrix *matrix, uint32_t index) {
    hd_bytes found = {hd_matrix_word(matrix, index)};
    return found;
}

#endif
