/* hd_accumulate with a byte's eight columns in eight registers: a column costs a skip and an addition. */
#ifndef HD_AVR_ACCUMULATE_H
#define HD_AVR_ACCUMULATE_H

#include "../items.h"

#define HD_ADD_IF_SET(bit)                                                                                   \
    __asm__("sbrc %1, " #bit "\nadd %0, %2" : "+r"(lanes[bit]) : "r"(bits), "r"(amount))

HD_INLINE void hd_accumulate(const hd_bit_matrix *matrix, const hd_items *items, int32_t *sums) {
    uint32_t words[HD_MAX_ITEMS];
    uint8_t debt = (uint8_t)items->debt, count = (uint8_t)items->count;
    for (size_t word = 0; word < hd_word_count(matrix->columns); word++, sums += 32) {
        for (uint8_t i = 0; i < count; i++) {
            words[i] = hd_matrix_word(matrix, items->list[i].start + word);
        }
        for (uint8_t byte = 0; byte < 4; byte++) {
            uint8_t lanes[8] = {debt, debt, debt, debt, debt, debt, debt, debt};
            const uint8_t *next = (const uint8_t *)words + byte;
            for (const hd_item *item = items->list; item < items->list + count; item++, next += 4) {
                uint8_t bits = *next, amount = (uint8_t)item->amount;
                HD_ADD_IF_SET(0);
                HD_ADD_IF_SET(1);
                HD_ADD_IF_SET(2);
                HD_ADD_IF_SET(3);
                HD_ADD_IF_SET(4);
                HD_ADD_IF_SET(5);
                HD_ADD_IF_SET(6);
                HD_ADD_IF_SET(7);
            }
            {
                uint8_t done[8] = {lanes[0], lanes[1], lanes[2], lanes[3],
                                   lanes[4], lanes[5], lanes[6], lanes[7]};
                for (uint8_t bit = 0; bit < 8; bit++) {
                    sums[4 * bit + byte] += done[bit];
                }
            }
        }
    }
}

#endif
