/* Rows of a matrix that wait to be added up, so that a kernel can keep its lanes in registers across them. */
#ifndef HD_ITEMS_H
#define HD_ITEMS_H

#include "bits.h"

#if defined(__AVR__)
#define HD_MAX_ITEMS 12
#else
#define HD_MAX_ITEMS 48
#endif

/* The magnitudes of the amounts add up to no more than this, so a column's sum fits a byte. */
#define HD_MAX_LOAD 255

typedef struct {
    uint32_t start; /* the index of the row's first word */
    int32_t amount;
} hd_item;

typedef struct {
    size_t count;
    uint32_t debt; /* the negative amounts' part of the load: a lane that starts there never goes below 0 */
    hd_item list[HD_MAX_ITEMS];
} hd_items;

#endif
