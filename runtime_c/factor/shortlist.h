/* The best few candidates, best first. A key holds a score and an id, and the lowest id wins a tie. */
#ifndef HD_FACTOR_SHORTLIST_H
#define HD_FACTOR_SHORTLIST_H

#include "../base.h"

#define HD_ID_BITS 27
#define HD_LAST_ID (((int32_t)1 << HD_ID_BITS) - 1)

typedef struct {
    int64_t *keys;
    size_t count, capacity;
    int64_t bar; /* no lower score gets in */
} hd_shortlist;

HD_INLINE hd_shortlist hd_shortlist_in(int64_t *keys, size_t capacity) {
    hd_shortlist list = {keys, 0, capacity, INT64_MIN};
    return list;
}

HD_INLINE int64_t hd_key_score(int64_t key) {
    return key >> HD_ID_BITS;
}

HD_INLINE int32_t hd_key_id(int64_t key) {
    return HD_LAST_ID - (int32_t)(key & HD_LAST_ID);
}

HD_FUNCTION void hd_shortlist_offer(hd_shortlist *list, int64_t score, int32_t id) {
    int64_t key = score * (HD_LAST_ID + 1) + (HD_LAST_ID - id);
    if (list->count < list->capacity || key > list->keys[list->count - 1]) {
        size_t place = list->count < list->capacity ? list->count++ : list->count - 1;
        for (; place > 0 && key > list->keys[place - 1]; place--) {
            list->keys[place] = list->keys[place - 1];
        }
        list->keys[place] = key;
        list->bar = list->count < list->capacity ? INT64_MIN : hd_key_score(list->keys[list->count - 1]);
    }
}

#endif
