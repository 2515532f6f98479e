/* Label names. They are copied out because on AVR a pointer into flash is no string. */
#ifndef HD_NAMES_H
#define HD_NAMES_H

#include "base.h"

typedef struct {
    hd_ints starts;
    const uint8_t *bytes;
} hd_names;

/* Write name `index` and a terminator, and return its length, or an error if there is no room or no name. */
HD_FUNCTION int hd_name_copy(const hd_names *names, size_t index, char *name, size_t capacity) {
    size_t start, length;
    if (index >= (size_t)names->starts.count - 1) {
        return HD_ERROR_ARGUMENT;
    }
    start = (size_t)hd_int_at(&names->starts, index);
    length = (size_t)hd_int_at(&names->starts, index + 1) - start;
    if (length >= capacity) {
        return HD_ERROR_ARGUMENT;
    }
    for (size_t i = 0; i < length; i++) {
        name[i] = (char)HD_READ_U8(names->bytes + start + i);
    }
    name[length] = '\0';
    return (int)length;
}

#endif
