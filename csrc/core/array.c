#include "core/array.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

/* Small host arrays live right behind their header, which saves an allocation on every small op. */
#define INLINE_BYTES 960

struct ib_buffer {
    atomic_long references;
    void *memory; /* NULL if the elements are in `inline_data` */
    size_t bytes;
    void (*give_back)(void *owner); /* NULL unless the memory is another library's */
    void *owner;
    atomic_bool exported;
    _Alignas(16) char inline_data[];
};

ib_status ib_check_shape(int ndim, const int64_t *shape, ib_dtype type, ib_error *err) {
    int64_t bytes = ib_size_of(type);
    for (int a = 0; a < ndim; a++) {
        if (shape[a] < 0)
            return ib_fail(err, IB_EVALUE, "negative dimensions are not allowed, got shape %s",
                           ib_format_shape(ndim, shape).text);
        if (shape[a] > 0 && __builtin_mul_overflow(bytes, shape[a], &bytes))
            return ib_fail(err, IB_EVALUE, "an array of shape %s is too big to address",
                           ib_format_shape(ndim, shape).text);
    }
    return IB_OK;
}

static void lay_out(ib_array *array, int ndim, const int64_t *shape, const int *order) {
    int64_t stride = ib_size_of(array->type);
    array->ndim = ndim;
    for (int k = ndim - 1; k >= 0; k--) {
        const int a = order ? order[k] : k;
        array->shape[a] = shape[a];
        array->strides[a] = stride;
        stride *= ib_max(shape[a], 1);
    }
}

static void describe(ib_array *array, ib_device *device, void *data, ib_dtype type) {
    array->buffer = NULL;
    array->device = device;
    array->data = data;
    array->type = type;
    array->readonly = false;
}

void ib_array_wrap(ib_array *array, ib_device *device, void *data, ib_dtype type, int ndim,
                   const int64_t *shape) {
    describe(array, device, data, type);
    lay_out(array, ndim, shape, NULL);
}

static ib_buffer *new_buffer(size_t inline_bytes) {
    ib_buffer *buffer = malloc(sizeof *buffer + inline_bytes);
    if (buffer) *buffer = (ib_buffer){.references = 1};
    return buffer;
}

ib_status ib_array_create(ib_array *array, ib_device *device, ib_dtype type, int ndim, const int64_t *shape,
                          const int *order, ib_error *err) {
    describe(array, device, NULL, type);
    IB_TRY(ib_check_shape(ndim, shape, type, err));
    lay_out(array, ndim, shape, order);
    const size_t bytes = (size_t)ib_array_size(array) * (size_t)ib_size_of(type);
    const bool is_inline = bytes == 0 || (device == &ib_host && bytes <= INLINE_BYTES);
    ib_buffer *buffer = new_buffer(is_inline ? bytes : 0);
    if (!buffer) return ib_fail(err, IB_EMEMORY, "out of host memory");
    buffer->bytes = bytes;
    const ib_status status =
        is_inline ? IB_OK : device->backend->allocate(device, &buffer->memory, bytes, err);
    if (status != IB_OK) {
        free(buffer);
        return status;
    }
    array->buffer = buffer;
    array->data = is_inline ? buffer->inline_data : buffer->memory;
    return IB_OK;
}

/* The room for axes that an array lacks is a kilobyte, which is not worth copying. */
void ib_array_alias(ib_array *view, const ib_array *array) {
    memcpy(view, array, offsetof(ib_array, shape));
    for (int a = 0; a < array->ndim; a++)
        view->shape[a] = array->shape[a], view->strides[a] = array->strides[a];
}

void ib_array_share(ib_array *view, const ib_array *array) {
    ib_array_alias(view, array);
    if (view->buffer) atomic_fetch_add_explicit(&view->buffer->references, 1, memory_order_relaxed);
}

ib_status ib_array_adopt(ib_array *array, void (*give_back)(void *owner), void *owner, ib_error *err) {
    if (!(array->buffer = new_buffer(0))) return ib_fail(err, IB_EMEMORY, "out of host memory");
    array->buffer->give_back = give_back;
    array->buffer->owner = owner;
    return IB_OK;
}

void ib_array_mark_exported(const ib_array *array) {
    if (array->buffer && array->device->backend->wait_for_all && ib_array_size(array) > 0)
        array->buffer->exported = true;
}

bool ib_array_release_may_wait(const ib_array *array) {
    return array->buffer && array->device != &ib_host &&
           (array->buffer->exported || array->buffer->give_back);
}

/* The owner may reuse its memory at once, so the work on it must be over: ours, and any importer's. */
static void return_to_owner(const ib_buffer *buffer, ib_device *device) {
    ib_error ignored; /* a lasting error shows at the next call */
    if (buffer->exported)
        device->backend->wait_for_all(device, &ignored);
    else
        device->backend->wait(device, &ignored);
    buffer->give_back(buffer->owner);
}

void ib_array_release(ib_array *array) {
    ib_buffer *buffer = array->buffer;
    array->buffer = NULL;
    if (!buffer || atomic_fetch_sub_explicit(&buffer->references, 1, memory_order_acq_rel) > 1) return;
    const ib_backend *backend = array->device->backend;
    if (buffer->give_back) return_to_owner(buffer, array->device);
    if (buffer->memory)
        (buffer->exported ? backend->release_exported : backend->release)(array->device, buffer->memory,
                                                                          buffer->bytes);
    free(buffer);
}

bool ib_array_is_dense(const ib_array *array) {
    int64_t expected = ib_size_of(array->type);
    bool dense = true;
    for (int a = array->ndim - 1; a >= 0; a--) {
        if (array->shape[a] != 1 && array->strides[a] != expected) dense = false;
        expected *= array->shape[a];
    }
    return dense || expected == 0;
}

void ib_array_axis_order(const ib_array *array, int *order) {
    for (int a = 0; a < array->ndim; a++) {
        int k = a;
        for (; k > 0 && ib_abs(array->strides[order[k - 1]]) < ib_abs(array->strides[a]); k--)
            order[k] = order[k - 1];
        order[k] = a;
    }
}

/* The lowest address that the array touches, and one past the highest. */
static void address_range(const ib_array *array, uintptr_t *low, uintptr_t *high) {
    *low = (uintptr_t)array->data;
    *high = *low + (uintptr_t)ib_size_of(array->type);
    for (int a = 0; a < array->ndim; a++) {
        const int64_t reach = (array->shape[a] - 1) * array->strides[a];
        *(reach < 0 ? low : high) += (uintptr_t)reach;
    }
}

static bool owns_memory(const ib_array *array) { return array->buffer && !array->buffer->give_back; }

bool ib_arrays_may_overlap(const ib_array *a, const ib_array *b) {
    if (owns_memory(a) && owns_memory(b) && a->buffer != b->buffer) return false;
    uintptr_t a_low, a_high, b_low, b_high;
    address_range(a, &a_low, &a_high);
    address_range(b, &b_low, &b_high);
    return a_low < b_high && b_low < a_high;
}

bool ib_array_may_overlap_itself(const ib_array *array) {
    if (ib_array_size(array) == 0) return false;
    int order[IB_MAX_AXES];
    ib_array_axis_order(array, order);
    int64_t covered = ib_size_of(array->type);
    for (int k = array->ndim - 1; k >= 0; k--) {
        const int64_t extent = array->shape[order[k]], stride = ib_abs(array->strides[order[k]]);
        if (extent > 1 && stride < covered) return true;
        covered += (extent - 1) * stride;
    }
    return false;
}

bool ib_array_reshape_in_place(ib_array *array, int ndim, const int64_t *shape) {
    if (ib_array_is_dense(array)) {
        lay_out(array, ndim, shape, NULL);
        return true;
    }
    /* From the fastest axis on, each new axis is cut from a run of evenly spaced old elements. */
    int64_t strides[IB_MAX_AXES] = {0}, run = 1, stride = ib_size_of(array->type);
    int old = array->ndim - 1;
    for (int a = ndim - 1; a >= 0; a--) {
        for (; run % shape[a] != 0; old--) {
            if (run == 1)
                stride = array->strides[old];
            else if (array->shape[old] != 1 && array->strides[old] != stride * run)
                return false;
            run *= array->shape[old];
        }
        strides[a] = stride;
        stride *= shape[a];
        run /= shape[a];
    }
    array->ndim = ndim;
    memcpy(array->shape, shape, (size_t)ndim * sizeof *shape);
    memcpy(array->strides, strides, (size_t)ndim * sizeof *strides);
    return true;
}

ib_shape_text ib_format_shape(int ndim, const int64_t *shape) {
    ib_shape_text out = {"("};
    size_t used = 1;
    int a = 0;
    for (; a < ndim && used < sizeof out.text - 32; a++)
        used +=
            (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, a ? ", " : "", shape[a]);
    snprintf(out.text + used, sizeof out.text - used, "%s)", a < ndim ? ", ..." : ndim == 1 ? "," : "");
    return out;
}
