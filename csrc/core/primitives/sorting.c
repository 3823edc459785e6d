#include "core/primitives/sorting.h"

#include "core/plan.h"
#include "core/primitives/map.h"
#include "math/order/sorting_jobs.h"

/* Exact sums that need more scratch than this take their bins a stretch at a time. */
#define MOST_HISTOGRAM_WORDS ((int64_t)1 << 25)

static ib_key_rule key_rule(ib_dtype type, bool descending) {
    static const uint64_t infinity[IB_DTYPE_COUNT] = {
        [IB_f16] = 0x7c00, [IB_f32] = 0x7f800000, [IB_f64] = 0x7ff0000000000000};
    const uint64_t sign = ib_kind_of(type) == IB_KIND_SIGNED ? ib_largest(type) + 1 : 0;
    return (ib_key_rule){infinity[type], descending ? ~sign : sign};
}

/* After a failure `dense` holds nothing. */
static ib_status lay_out(ib_expr *expr, int value, ib_array *dense, ib_error *err) {
    const ib_dtype type = ib_expr_type(expr, value);
    dense->buffer = NULL;
    if (ib_kind_of(type) == IB_KIND_COMPLEX)
        return ib_fail(err, IB_ETYPE, "%s: complex numbers have no sort key", expr->name);
    if (type == IB_b8) value = ib_expr_binary(expr, IB_OP_logical_or, value, value); /* gives 0 or 1 */
    if (expr->program.count == 1 && expr->program.code[0].kind == IB_LOAD) {
        const ib_array *array = expr->inputs[0];
        const bool whole = array->ndim == expr->ndim &&
                           memcmp(array->shape, expr->shape, (size_t)expr->ndim * sizeof(int64_t)) == 0;
        if (whole && ib_array_is_dense(array) && (uintptr_t)array->data % (uintptr_t)ib_size_of(type) == 0) {
            ib_array_share(dense, array);
            return IB_OK;
        }
    }
    IB_TRY(ib_array_create(dense, expr->device, type, expr->ndim, expr->shape, NULL, err));
    const ib_status status = ib_expr_store(expr, 1, &value, (const ib_array *[]){dense}, err);
    if (status != IB_OK) ib_array_release(dense);
    return status;
}

static ib_status check_table(const ib_expr *expr, const ib_array *table, ib_dtype type, int64_t length,
                             ib_error *err) {
    if (table->type == type && ib_array_size(table) == length && ib_array_is_dense(table)) return IB_OK;
    return ib_fail(err, IB_EVALUE, "%s: expected a dense %s array of %lld elements", expr->name,
                   ib_dtypes[type].name, (long long)length);
}

static ib_status clear(const ib_array *array, ib_error *err) {
    ib_expr zero;
    ib_expr_init(&zero, "clear");
    zero.device = array->device;
    return ib_expr_store(&zero, 1, (int[]){ib_expr_integer(&zero, array->type, 0)}, &array, err);
}

ib_status ib_expr_sort(ib_expr *expr, int value, bool descending, bool gives_order, const ib_array *pivots,
                       ib_array *result, ib_error *err) {
    const ib_dtype type = ib_expr_type(expr, value);
    IB_TRY(ib_array_create(result, expr->device, gives_order ? IB_i64 : type, expr->ndim, expr->shape, NULL,
                           err));
    const int64_t count = ib_array_size(result), length = expr->ndim ? expr->shape[expr->ndim - 1] : 1;
    if (count == 0) return IB_OK;
    if (pivots) IB_TRY(check_table(expr, pivots, type, count / length, err));
    ib_array x;
    IB_TRY(lay_out(expr, value, &x, err));
    const ib_sort_job job = {.size = ib_size_of(type),
                             .gives_order = gives_order,
                             .rule = key_rule(type, descending),
                             .lines = count / length,
                             .length = length,
                             .x = x.data,
                             .out = result->data,
                             .pivots = pivots ? pivots->data : NULL};
    const ib_status status = ib_run_job(x.device, IB_SORT, &job, err);
    ib_array_release(&x);
    return status;
}

static ib_search_job search_job(const ib_array *x, const ib_array *sorted, bool after_ties, void *out) {
    return (ib_search_job){.size = ib_size_of(x->type),
                           .after_ties = after_ties,
                           .rule = key_rule(x->type, false),
                           .count = ib_array_size(x),
                           .length = sorted ? ib_array_size(sorted) : 0,
                           .x = x->data,
                           .sorted = sorted ? sorted->data : NULL,
                           .out = out};
}

ib_status ib_expr_search(ib_expr *expr, int value, const ib_array *sorted, bool after_ties, ib_array *result,
                         ib_error *err) {
    IB_TRY(check_table(expr, sorted, ib_expr_type(expr, value), ib_array_size(sorted), err));
    IB_TRY(ib_array_create(result, expr->device, IB_i64, expr->ndim, expr->shape, NULL, err));
    if (ib_array_size(result) == 0 || ib_array_size(sorted) == 0) return clear(result, err);
    ib_array x;
    IB_TRY(lay_out(expr, value, &x, err));
    const ib_search_job job = search_job(&x, sorted, after_ties, result->data);
    const ib_status status = ib_run_job(x.device, IB_SEARCH, &job, err);
    ib_array_release(&x);
    return status;
}

static ib_binned_format exact_format(const ib_histogram *how) {
    const int first = (int)(ib_binned_place(how->lowest_exponent) / IB_BINNED_LIMB_BITS);
    const int last = (int)ib_max(ib_binned_place(how->highest_exponent) / IB_BINNED_LIMB_BITS, first);
    return (ib_binned_format){IB_BINNED_INFINITIES + last - first + IB_BINNED_TOP_LIMBS, first, how->narrow};
}

static ib_status run_histogram(const ib_expr *expr, const ib_array *x, const ib_histogram *how,
                               const ib_array *result, ib_error *err) {
    const int64_t count = ib_array_size(x);
    const bool exact = result->type == IB_f64;
    if (how->edges) IB_TRY(check_table(expr, how->edges, x->type, how->bins + 1, err));
    if (how->weights) IB_TRY(check_table(expr, how->weights, result->type, count, err));
    if (exact && count > IB_BINNED_MOST_TERMS)
        return ib_fail(err, IB_EVALUE, "%s: at most 2**36 weights can be summed at once", expr->name);
    if (count == 0) return clear(result, err);
    ib_histogram_job job = {.search = search_job(x, how->edges, true, NULL),
                            .weights = how->weights ? how->weights->data : NULL,
                            .format = exact ? exact_format(how) : (ib_binned_format){.words = 1}};
    const int64_t stretch = exact ? MOST_HISTOGRAM_WORDS / job.format.words : how->bins;
    for (; job.first_bin < how->bins; job.first_bin += stretch) {
        job.bins = ib_min(stretch, how->bins - job.first_bin);
        job.search.out = (int64_t *)result->data + job.first_bin;
        IB_TRY(ib_run_job(x->device, IB_HISTOGRAM, &job, err));
    }
    return IB_OK;
}

ib_status ib_expr_histogram(ib_expr *expr, int value, const ib_histogram *how, ib_array *result,
                            ib_error *err) {
    const ib_dtype type = how->weights && how->weights->type == IB_f64 ? IB_f64 : IB_i64;
    IB_TRY(ib_array_create(result, expr->device, type, 1, &how->bins, NULL, err));
    ib_array x;
    IB_TRY(lay_out(expr, value, &x, err));
    const ib_status status = run_histogram(expr, &x, how, result, err);
    ib_array_release(&x);
    return status;
}
