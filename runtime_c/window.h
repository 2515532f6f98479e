/* A window of sensor samples to a vector of statistics, correlations and band levels.
 *
 * One channel at a time is loaded as a line, and leaves four summaries and its shape: the line less its
 * mean, over its mean deviation, in 8 bits. */
#ifndef HD_WINDOW_H
#define HD_WINDOW_H

#include "byte_dot.h"
#include "window_samples.h"

#define HD_SHAPE_UNIT INT32_C(25)
#define HD_SHAPE_REACH 5
#define HD_SHAPE_SHIFT 23

enum { HD_MEAN, HD_LOW, HD_HIGH, HD_SPREAD, HD_SKEW, HD_CORRELATION, HD_LEAD, HD_BAND };
enum { HD_SUMMARIES = HD_SPREAD + 1 };

/* Where a window is worked on. The line may lie in the query's room, which is free until the projection. */
typedef struct {
    uint16_t *line;
    int32_t *summaries;
    int8_t *shapes, *inputs;
} hd_window_room;

HD_INLINE hd_window_room hd_window_room_of(void *line, int32_t *summaries, void *shapes, void *inputs) {
    hd_window_room room = {(uint16_t *)line, summaries, (int8_t *)shapes, (int8_t *)inputs};
    return room;
}

/* About 256 * log2(2 * (value + 1)): exact at powers of two, and straight between them. */
HD_FUNCTION int32_t hd_logarithm(int32_t value) {
    uint32_t mantissa = (uint32_t)value + 1;
    int32_t exponent = 31;
    for (int32_t step = 16; step > 0; step /= 2) {
        if (mantissa >> (32 - step) == 0) {
            mantissa <<= step;
            exponent -= step;
        }
    }
    return 256 * exponent + (int32_t)(mantissa >> 23);
}

HD_FUNCTION void hd_window_summarize(const hd_window *window, size_t channel, hd_window_room room) {
    size_t length = (size_t)window->length;
    const uint16_t *line = room.line;
    int32_t *summary = room.summaries + HD_SUMMARIES * channel;
    int8_t *shape = room.shapes + length * channel;
    int32_t total = 0, deviation = 0, low = line[0], high = line[0], mean, unit, reach, scale;
    for (size_t t = 0; t < length; t++) {
        total += line[t];
        low = line[t] < low ? line[t] : low;
        high = line[t] > high ? line[t] : high;
    }
    mean = (int32_t)((uint32_t)total / (uint32_t)length);
    for (size_t t = 0; t < length; t++) {
        deviation += hd_abs(line[t] - mean);
    }
    unit = (int32_t)((uint32_t)deviation / (uint32_t)length) + 1;
    reach = HD_SHAPE_REACH * unit;
    scale = (int32_t)((uint32_t)(HD_SHAPE_UNIT << HD_SHAPE_SHIFT) / (uint32_t)unit);
    if (mean - low <= reach && high - mean <= reach) { /* the usual case, and twice as quick */
        for (size_t t = 0; t < length; t++) {
            shape[t] = (int8_t)hd_round_shift((line[t] - mean) * scale, HD_SHAPE_SHIFT);
        }
    } else {
        for (size_t t = 0; t < length; t++) {
            shape[t] = (int8_t)hd_round_shift(hd_clip(line[t] - mean, reach) * scale, HD_SHAPE_SHIFT);
        }
    }
    summary[HD_MEAN] = mean;
    summary[HD_LOW] = low;
    summary[HD_HIGH] = high;
    summary[HD_SPREAD] = hd_logarithm(deviation);
}

HD_INLINE int32_t hd_shape_sum(const int8_t *shape, size_t count) {
    int32_t total = count % 2 ? *shape++ : 0;
    for (count /= 2; count > 0; count--, shape += 2) {
        total += shape[0] + shape[1];
    }
    return total;
}

HD_INLINE int32_t hd_shape_skew(const int8_t *shape, size_t length) {
    int32_t total = 0;
    for (size_t t = 0; t < length; t++) {
        total += shape[t] * (shape[t] < 0 ? -shape[t] : shape[t]);
    }
    return total;
}

/* The summed size of the steps from each whole block of `width` samples to the next. */
HD_FUNCTION int32_t hd_shape_band(const int8_t *shape, size_t length, size_t width) {
    const int8_t *last = shape + length - width;
    int32_t total = 0, block = hd_shape_sum(shape, width);
    while ((shape += width) <= last) {
        int32_t previous = block;
        block = hd_shape_sum(shape, width);
        total += hd_abs(block - previous);
    }
    return total;
}

HD_INLINE int32_t hd_window_value(const hd_window *window, size_t input, hd_window_room room,
                                  int32_t mean_shift) {
    size_t length = (size_t)window->length, span = (size_t)hd_int_at(&window->span, input);
    size_t first = (size_t)hd_int_at(&window->first, input);
    const int8_t *a = room.shapes + length * first,
                 *b = room.shapes + length * (size_t)hd_int_at(&window->second, input);
    int32_t total, statistic = hd_int_at(&window->statistic, input);
    if (statistic < HD_SUMMARIES) {
        return room.summaries[HD_SUMMARIES * first + (size_t)statistic];
    }
    if (statistic == HD_BAND) {
        return hd_logarithm(hd_shape_band(a, length, span));
    }
    total = statistic == HD_SKEW ? hd_shape_skew(a, length) : hd_byte_dot(a + span, b, length - span);
    if (statistic == HD_LEAD) {
        total -= hd_byte_dot(b + span, a, length - span);
    }
    return total >> mean_shift;
}

/* Once every channel is summarized. */
HD_FUNCTION void hd_window_inputs(const hd_window *window, hd_window_room room) {
    int32_t mean_shift = hd_logarithm(window->length - 1) / 256 - 1;
    for (size_t i = 0; i < (size_t)window->statistic.count; i++) {
        room.inputs[i] = hd_activate(&window->activation, i, hd_window_value(window, i, room, mean_shift));
    }
}

/* `samples` is a whole window of floats, or of int32 counts, at any alignment. */
HD_INLINE void hd_window_of_samples(const hd_window *window, const void *samples, int is_count,
                                    hd_window_room room) {
    for (size_t channel = 0; channel < (size_t)window->source.count; channel++) {
        hd_line_of_samples(window, channel, samples, is_count, room.line);
        hd_window_summarize(window, channel, room);
    }
    hd_window_inputs(window, room);
}

HD_FUNCTION void hd_window_of_test(const hd_window *window, hd_window_room room) {
    for (size_t channel = 0; channel < (size_t)window->source.count; channel++) {
        hd_line_of_test(window, channel, room.line);
        hd_window_summarize(window, channel, room);
    }
    hd_window_inputs(window, room);
}

#endif
