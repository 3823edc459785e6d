/* From an index along one axis of a table to a byte offset that is always safe to read at. */
#ifndef IB_MATH_OFFSETS_H
#define IB_MATH_OFFSETS_H

#include "math/scalar/scalar.h"

/* It is stored in one scalar of a plan. */
typedef struct {
    int64_t extent, stride;
} ib_table_axis;

/* A negative index counts from the end. One that is out of range gives a position of `extent` or more. */
IB_INLINE uint64_t ib_position(uint64_t index, bool is_signed, ib_table_axis axis) {
    return index + (is_signed && (int64_t)index < 0 ? (uint64_t)axis.extent : 0);
}

IB_INLINE bool ib_is_on_axis(uint64_t position, ib_table_axis axis) {
    return position < (uint64_t)axis.extent;
}

/* A position beyond the axis gets the offset of the first element. */
IB_INLINE int64_t ib_offset_of(uint64_t position, ib_table_axis axis) {
    return (int64_t)(ib_is_on_axis(position, axis) ? position : 0) * axis.stride;
}

#endif
