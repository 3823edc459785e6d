#include "core/transfer.h"

#include "core/faults.h"
#include "core/interrupt.h"
#include "core/primitives/map.h"

/* Gathers, swaps and casts in one pass, on the device that both arrays are on. */
static ib_status convert(const ib_array *target, const ib_array *source, bool swapped, unsigned checks,
                         ib_error *err) {
    ib_expr expr;
    ib_expr_init(&expr, "asarray");
    expr.checks = checks;
    int value;
    IB_TRY(ib_expr_load(&expr, &value, source, err));
    if (swapped) value = ib_expr_unary(&expr, IB_OP_byteswap, value);
    IB_TRY(ib_expr_store(&expr, 1, &value, &target, err));
    return ib_expr_explain_faults(&expr, err);
}

typedef struct {
    ib_array piece; /* the part of the source to send next */
    bool swapped;
    ib_dtype type; /* on the bus */
    ib_device *device;
    char *next; /* where the piece goes */
    unsigned checks;
} upload;

static ib_status fill_stage(void *context, void *stage, ib_error *err) {
    const upload *job = context;
    ib_array staged;
    ib_array_wrap(&staged, &ib_host, stage, job->type, job->piece.ndim, job->piece.shape);
    return convert(&staged, &job->piece, job->swapped, job->checks, err);
}

/* Sends the piece, whose axes before `axis` have length 1, in slices that each fit the staging buffer. */
static ib_status send_piece(upload *job, int axis, ib_error *err) {
    ib_array *piece = &job->piece;
    const size_t bytes = (size_t)ib_array_size(piece) * (size_t)ib_size_of(job->type);
    if (bytes <= IB_STAGE_BYTES) {
        if (ib_interrupted()) return IB_EHOOK;
        char *to = job->next;
        job->next += bytes;
        return job->device->backend->upload(job->device, to, bytes, fill_stage, job, err);
    }
    char *const start = piece->data;
    const int64_t extent = piece->shape[axis];
    const int64_t step = ib_max((int64_t)(IB_STAGE_BYTES / (bytes / (size_t)extent)), 1);
    for (int64_t done = 0; done < extent; done += step) {
        piece->data = start + done * piece->strides[axis];
        piece->shape[axis] = ib_min(step, extent - done);
        IB_TRY(send_piece(job, axis + 1, err));
    }
    piece->data = start;
    piece->shape[axis] = extent;
    return IB_OK;
}

/* The device holds a lock while it sends a piece. This outer watch means that interrupts come only between
 * pieces. */
static ib_status send(const ib_array *target, const ib_array *source, bool swapped, unsigned checks,
                      ib_error *err) {
    upload job = {*source, swapped, target->type, target->device, target->data, checks};
    ib_watch watch;
    ib_watch_begin(&watch);
    return ib_watch_end(&watch, send_piece(&job, 0, err));
}

ib_status ib_upload(const ib_array *target, const ib_array *source, bool swapped, unsigned checks,
                    ib_error *err) {
    if (ib_array_size(target) == 0) return IB_OK;
    if (target->device == &ib_host) return convert(target, source, swapped, checks, err);
    /* The narrower of the two types crosses the bus. */
    if (ib_size_of(target->type) <= ib_size_of(source->type))
        return send(target, source, swapped, checks, err);
    ib_array narrow;
    IB_TRY(ib_array_create(&narrow, target->device, source->type, source->ndim, source->shape, NULL, err));
    ib_status status = send(&narrow, source, swapped, checks, err);
    if (status == IB_OK) status = convert(target, &narrow, false, checks, err);
    ib_array_release(&narrow);
    return status;
}

static ib_status copy_to_host(void *target, const ib_array *source, ib_error *err) {
    ib_array dense;
    ib_array_wrap(&dense, &ib_host, target, source->type, source->ndim, source->shape);
    return convert(&dense, source, false, 0, err);
}

/* memcpy, on the CPU's threads. */
static ib_status copy_bytes(void *to, const void *from, size_t bytes, ib_error *err) {
    ib_array source;
    ib_array_wrap(&source, &ib_host, (void *)from, IB_u8, 1, (const int64_t[]){(int64_t)bytes});
    return copy_to_host(to, &source, err);
}

/* The device holds a lock while it copies a piece. This outer watch means that interrupts come only
 * between pieces. */
static ib_status receive(void *target, const ib_array *source, size_t bytes, ib_error *err) {
    ib_device *device = source->device;
    ib_watch watch;
    ib_watch_begin(&watch);
    return ib_watch_end(&watch,
                        device->backend->download(device, target, source->data, bytes, copy_bytes, err));
}

ib_status ib_download(void *target, const ib_array *source, ib_error *err) {
    const size_t bytes = (size_t)ib_array_size(source) * (size_t)ib_size_of(source->type);
    if (bytes == 0) return IB_OK;
    if (source->device == &ib_host) return copy_to_host(target, source, err);
    if (ib_array_is_dense(source)) return receive(target, source, bytes, err);
    ib_array dense;
    IB_TRY(ib_array_copy(&dense, source, err));
    const ib_status status = ib_download(target, &dense, err);
    ib_array_release(&dense);
    return status;
}
