/* A strided view of device memory, and the shared ownership of that memory. */
#ifndef IB_CORE_ARRAY_H
#define IB_CORE_ARRAY_H

#include "core/device.h"

typedef struct ib_buffer ib_buffer;

typedef struct {
    ib_buffer *buffer; /* one reference, or NULL if the memory is someone else's to keep alive */
    ib_device *device;
    char *data;
    ib_dtype type;
    bool readonly;
    int ndim;
    int64_t shape[IB_MAX_AXES];
    int64_t strides[IB_MAX_AXES]; /* in bytes */
} ib_array;

/* Allocates without clearing. `order` lists the axes from slowest to fastest; NULL means C order.
 * After a failure the array holds nothing, and may be released. */
ib_status ib_array_create(ib_array *array, ib_device *device, ib_dtype type, int ndim, const int64_t *shape,
                          const int *order, ib_error *err);

/* Describes `data` as a dense C-order array, without owning it. */
void ib_array_wrap(ib_array *array, ib_device *device, void *data, ib_dtype type, int ndim,
                   const int64_t *shape);

/* Makes `view` the same as `array`: with no reference, and with one of its own. */
void ib_array_alias(ib_array *view, const ib_array *array);
void ib_array_share(ib_array *view, const ib_array *array);
void ib_array_release(ib_array *array);

/* Gives a wrapped array a buffer for memory that is another library's. After the last release, and once
 * the work queued on the device is done, `give_back` is called. After a failure it never is. */
ib_status ib_array_adopt(ib_array *array, void (*give_back)(void *owner), void *owner, ib_error *err);

/* Notes that another library may queue work on the memory. It is then not reused until that work is done. */
void ib_array_mark_exported(const ib_array *array);

/* Whether a release may have to wait for the device, for either of those two reasons. */
bool ib_array_release_may_wait(const ib_array *array);

static inline int64_t ib_array_size(const ib_array *array) {
    int64_t size = 1;
    for (int a = 0; a < array->ndim; a++) size *= array->shape[a];
    return size;
}

static inline bool ib_array_has_shape(const ib_array *array, int ndim, const int64_t *shape) {
    bool same = array->ndim == ndim;
    for (int a = 0; same && a < ndim; a++) same = array->shape[a] == shape[a];
    return same;
}

bool ib_array_is_dense(const ib_array *array); /* contiguous in C order */

/* Lists the axes from the largest stride to the smallest. Ties stay in C order. */
void ib_array_axis_order(const ib_array *array, int *order);

/* These two may answer true where a closer look would not. */
bool ib_arrays_may_overlap(const ib_array *a, const ib_array *b);
bool ib_array_may_overlap_itself(const ib_array *array);

/* Refuses a negative extent, and a shape whose bytes (with empty axes left out) exceed 63 bits. */
ib_status ib_check_shape(int ndim, const int64_t *shape, ib_dtype type, ib_error *err);

/* Gives `array` a checked shape of the same size, if its elements can stay where they are. */
bool ib_array_reshape_in_place(ib_array *array, int ndim, const int64_t *shape);

/* A shape as Python prints it, for messages. */
typedef struct {
    char text[256];
} ib_shape_text;
ib_shape_text ib_format_shape(int ndim, const int64_t *shape);

#endif
