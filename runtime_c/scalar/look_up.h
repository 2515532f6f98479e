/* Add to `sum` the entries that a word's low nibbles (half 0) or high nibbles (half 1) choose. */
#ifndef HD_SCALAR_LOOK_UP_H
#define HD_SCALAR_LOOK_UP_H

#include "tables.h"

HD_INLINE int32_t hd_look_up(const hd_tables *tables, unsigned half, uint32_t bits, int32_t sum) {
    HD_UNROLL for (unsigned byte = 0; byte < 4; byte++) {
        const uint8_t *entry = (const uint8_t *)tables + (bits >> (8 * byte + 4 * half) & 15);
        HD_OPAQUE(entry); /* so that the table's offset goes into the load */
        sum += entry[16 * (4 * half + byte)];
    }
    return sum;
}

#endif
