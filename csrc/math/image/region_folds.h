/* The pixels of labelled regions, listed region by region, and the tree in which a task folds them.
 * pkg/isobit/image/_measurement/region_folds.py builds both. */
#ifndef IB_MATH_IMAGE_REGION_FOLDS_H
#define IB_MATH_IMAGE_REGION_FOLDS_H

#include "math/types.h"

/* The last of `count` ascending offsets that is at most `item`. The first offset is 0. */
IB_INLINE int64_t ib_owner_of(const int64_t *offsets, int64_t count, int64_t item) {
    int64_t owner = 0;
    while (count > 1) {
        const int64_t half = count / 2;
        owner += offsets[owner + half] <= item ? half : 0;
        count -= half;
    }
    return owner;
}

/* Numbers the pixels of runs. pixels[offsets[k]..offsets[k + 1]) counts from origins[k], by `step`. */
typedef struct {
    const int64_t *origins, *offsets;
    int64_t runs, step;
    int64_t *pixels;
} ib_run_list;

IB_INLINE void ib_list_pixels(const ib_run_list *list, int64_t item) {
    const int64_t run = ib_owner_of(list->offsets, list->runs, item);
    list->pixels[item] = list->origins[run] + (item - list->offsets[run]) * list->step;
}

/* One level of a fold. An item takes a piece of up to `width` consecutive elements of one region, and writes
 * one state. The elements are pixels at the first level, and after that the states of the level before. */
typedef struct {
    const int64_t *firsts, *ends; /* of each region's elements */
    const int64_t *slots;         /* each region's first item; NULL at the last level, where it has one */
    int64_t regions, width;
    const void *parts; /* the states of the level before; NULL at the first */
    void *states;
} ib_fold;

typedef struct {
    int64_t region, first, end;
} ib_piece;

IB_INLINE ib_piece ib_piece_of(const ib_fold *fold, int64_t item) {
    const int64_t region = fold->slots ? ib_owner_of(fold->slots, fold->regions, item) : item;
    const int64_t first = fold->firsts[region] + (fold->slots ? item - fold->slots[region] : 0) * fold->width;
    const int64_t end = fold->ends[region];
    const ib_piece piece = {region, first, end - first > fold->width ? first + fold->width : end};
    return piece;
}

#endif
