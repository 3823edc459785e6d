#include "core/primitives/compact.h"

#include "core/transfer.h"

/* A plan that has been counted, and can be run again for each output. */
typedef struct {
    ib_plan plan;
    ib_compact_job job;
    ib_stretches stretches;
    int64_t total;
    int64_t on_host[IB_MAX_STRETCHES];
    ib_array on_device; /* the same counts, unless the device is the host */
} compaction;

static ib_status run(compaction *c, ib_expr *expr, ib_error *err) {
    return expr->device->backend->run(expr->device, &c->plan, &expr->faults, err);
}

/* The caller releases `on_device`, even after a failure. */
static ib_status count_kept(compaction *c, ib_expr *expr, int value, int keep, ib_error *err) {
    c->on_device.buffer = NULL;
    c->total = 0;
    if (ib_expr_is_empty(expr)) return IB_OK;
    ib_array start;
    ib_array_wrap(&start, expr->device, NULL, ib_expr_type(expr, value), 0, expr->shape);
    const ib_instruction sink = {.kind = IB_YIELD, .arg_count = 2, .arg = {(uint8_t)value, (uint8_t)keep}};
    ib_expr_emit_sink(expr, sink, &start);
    c->job = (ib_compact_job){false, &c->stretches};
    IB_TRY(ib_plan_build(&c->plan, IB_COMPACT, &c->job, 0, expr, (const ib_array *[]){&start}, 1, err));
    if (expr->device == &ib_host) {
        c->stretches.kept = c->on_host;
        IB_TRY(run(c, expr, err));
    } else {
        IB_TRY(
            ib_array_create(&c->on_device, expr->device, IB_i64, 1, &(int64_t){IB_MAX_STRETCHES}, NULL, err));
        c->stretches.kept = (int64_t *)c->on_device.data;
        IB_TRY(run(c, expr, err));
        c->on_device.shape[0] = c->stretches.count;
        IB_TRY(ib_download(c->on_host, &c->on_device, err));
    }
    for (int64_t k = 0; k < c->stretches.count; k++) c->total += c->on_host[k];
    c->job.writes = true;
    return IB_OK;
}

static ib_status write_kept(compaction *c, ib_expr *expr, int value, ib_array *result, ib_error *err) {
    IB_TRY(ib_array_create(result, expr->device, ib_expr_type(expr, value), 1, &c->total, NULL, err));
    if (c->total == 0) return IB_OK;
    c->plan.address[expr->input_count] = (uintptr_t)result->data;
    return run(c, expr, err);
}

/* The mask comes first in the program, so that counting can skip the rest. */
static ib_status load_mask(ib_expr *expr, int *keep, const ib_array *mask, ib_error *err) {
    IB_TRY(ib_expr_load(expr, keep, mask, err));
    *keep = ib_expr_cast(expr, *keep, IB_b8);
    return IB_OK;
}

ib_status ib_expr_compact(ib_expr *expr, const ib_array *x, const ib_array *mask, ib_array *result,
                          ib_error *err) {
    int keep, value;
    IB_TRY(load_mask(expr, &keep, mask, err));
    /* Dtypes of one size share a kernel. Complex elements are aligned only as their parts are. */
    ib_array bits;
    ib_array_alias(&bits, x);
    const int size = ib_size_of(x->type);
    if (ib_kind_of(x->type) != IB_KIND_COMPLEX)
        bits.type = size == 1 ? IB_u8 : size == 2 ? IB_u16 : size == 4 ? IB_u32 : IB_u64;
    IB_TRY(ib_expr_load(expr, &value, &bits, err));
    compaction c;
    ib_status status = count_kept(&c, expr, value, keep, err);
    if (status == IB_OK) status = write_kept(&c, expr, value, result, err);
    result->type = x->type;
    ib_array_release(&c.on_device);
    return status;
}

/* For a plan in which no axes were merged. It has left out those of length 1. */
static void replace_strides(ib_plan *plan, int slot, const ib_array *mask, const int64_t *strides) {
    for (int a = 0, own = 0; a < mask->ndim; a++)
        if (mask->shape[a] > 1) plan->axis[own++].stride[slot] = strides[a];
}

ib_status ib_expr_where_true(ib_expr *expr, const ib_array *mask, int count, const int64_t *strides,
                             ib_array *const *results, ib_error *err) {
    int keep;
    IB_TRY(load_mask(expr, &keep, mask, err));
    /* Several results must share one plan, and strides of 1 keep its axes from merging. */
    ib_array indices;
    ib_array_alias(&indices, mask);
    indices.data = NULL;
    for (int a = 0; a < mask->ndim; a++) indices.strides[a] = count == 1 ? strides[a] : 1;
    const int index = ib_expr_index_by(expr, &indices);
    compaction c;
    ib_status status = count_kept(&c, expr, index, keep, err);
    for (int k = 0; status == IB_OK && k < count; k++) {
        if (count > 1 && c.total > 0)
            replace_strides(&c.plan, expr->program.code[index].slot, mask, strides + k * mask->ndim);
        status = write_kept(&c, expr, index, results[k], err);
    }
    ib_array_release(&c.on_device);
    return status;
}
