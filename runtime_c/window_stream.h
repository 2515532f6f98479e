/* A window that slides over samples as they arrive. `ring` holds a line for each channel, with the oldest
 * sample at `next`. `seen` counts up to the window's length, and then round a hop. Both start from 0. */
#ifndef HD_WINDOW_STREAM_H
#define HD_WINDOW_STREAM_H

#include "window.h"

/* Returns 1 when a decision is due. */
HD_INLINE int hd_stream_push(const hd_window *window, const void *sample, int is_count, uint32_t *next,
                             uint32_t *seen, uint16_t *ring) {
    uint32_t length = (uint32_t)window->length;
    if (*next >= length) {
        return HD_ERROR_ARGUMENT;
    }
    for (size_t channel = 0; channel < (size_t)window->source.count; channel++) {
        uint32_t bits = hd_load_word(sample, (size_t)hd_int_at(&window->source, channel));
        ring[channel * (size_t)length + (size_t)*next] =
            hd_sample(bits, is_count, hd_int_at(&window->shift, channel), hd_int_at(&window->zero, channel));
    }
    *next = *next + 1 < length ? *next + 1 : 0;
    *seen = *seen + 1 < length + (uint32_t)window->hop ? *seen + 1 : length;
    return *seen == length;
}

/* From the latest samples. Returns 0 if there are too few of them, else 1. */
HD_FUNCTION int hd_window_of_stream(const hd_window *window, uint32_t next, uint32_t seen,
                                    const uint16_t *ring, hd_window_room room) {
    size_t length = (size_t)window->length;
    if (seen < length || next >= length) {
        return 0;
    }
    for (size_t channel = 0; channel < (size_t)window->source.count; channel++, ring += length) {
        uint16_t *line = room.line;
        for (size_t t = (size_t)next; t < length; t++) {
            *line++ = ring[t];
        }
        for (size_t t = 0; t < (size_t)next; t++) {
            *line++ = ring[t];
        }
        hd_window_summarize(window, channel, room);
    }
    hd_window_inputs(window, room);
    return 1;
}

#endif
