#include "cpu/primitives/estimated_sums.h"

#include <stdatomic.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "core/primitives/reduce.h"
#include "cpu/cpu.h"
#include "cpu/primitives/statistics.h"
#include "cpu/runtime/threads.h"
#include "cpu/simd/estimates.h"
#include "cpu/simd/sums.h"

#define MAX_BLOCK 1024 /* lines whose estimates stay in the L1 cache */
#define STRETCH 16384  /* terms of each line between two checks for Ctrl-C */
#define SHORT_LINE 12  /* too short for vectors of its own */
#define FEW_LINES 16   /* too few to fill vectors side by side */
#define FEW_COLUMNS 4  /* of a small product: those of one vector */
#define SAMPLES 64
#define WORTH_SAMPLING 32768 /* elements */
#define WIDE_F32 64          /* a range of exponents */
#define EXTREME_F64 400      /* an exponent whose square nears the end of the range */
#define SCALED_TOP 200       /* the exponent to which such values are scaled */
#define EXACT_SHARE 128      /* one term in so many may be added by exact_result, which is slow */

/* Arrays of a block's doubles in a task's workspace: the estimates of up to two sums, and then the rest. */
enum { HI, LO, DRIFT, SECOND_HI, SECOND_LO, SECOND_DRIFT, RESULTS, OTHER_END, DOUBTS, COUNTS, ZEROS, ARRAYS };

typedef struct {
    const ib_plan *plan;
    const ib_axis *axis; /* of the lines, and then of their terms */
    int slots[2];        /* of a and b */
    char *out;
    ib_factor a, b; /* b is a if the terms are not products */
    ib_term_form form;
    ib_pairing pairing;
    bool cancels; /* as the imaginary part of conj(a) * a does, unless a term is not finite */
    ib_term_layout layout;
    ib_formula formula;
    int size;
    int64_t lines, length;
    double divisor;
    int exponent; /* the results are 2^exponent times those of the scaled factors */
    double slack; /* bounds what underflow takes from a sum */
    int64_t block, spacing, stretch;
    int64_t shared_block; /* its first line, while tasks share one block's terms */
    double *workspaces;
    atomic_llong next, exact_terms_left;
} estimate_job;

static double element(const estimate_job *job, ib_factor x, int64_t line, int64_t i) {
    const char *at = x.data + line * x.line_stride + i * x.step;
    return job->size == 4 ? *(const float *)at : *(const double *)at;
}

/* A term's argument: a loaded real value, or a part of a loaded complex one, times a sign. */
typedef struct {
    const ib_instruction *load; /* NULL if it is neither */
    bool is_imaginary;
    double sign;
} argument;

static argument find_argument(const ib_program *program, const ib_instruction *term, int k) {
    argument found = {&program->code[term->arg[k]], false, 1};
    for (; found.load->kind == IB_APPLY; found.load = &program->code[found.load->arg[0]]) {
        const ib_op op = found.load->op;
        if (op != IB_OP_negative && op != IB_OP_conjugate && op != IB_OP_real && op != IB_OP_imag) break;
        if (op != IB_OP_negative && ib_kind_of(ib_value_type(program, found.load->arg[0])) != IB_KIND_COMPLEX)
            break;
        found.is_imaginary |= op == IB_OP_imag;
        if (op == IB_OP_negative || (op == IB_OP_conjugate && found.is_imaginary)) found.sign = -found.sign;
    }
    if (found.load->kind != IB_LOAD || ib_dtypes[found.load->type].part != ib_program_sink(program)->type)
        found.load = NULL;
    return found;
}

static bool is_real(argument x) {
    return x.load && ib_kind_of(x.load->type) != IB_KIND_COMPLEX && x.sign == 1;
}

static ib_factor factor_of(const estimate_job *job, argument x) {
    const int slot = x.load->slot;
    return (ib_factor){(const char *)job->plan->address[slot],
                       job->axis[0].stride[slot],
                       job->axis[1].stride[slot],
                       1,
                       {1, 1}};
}

static bool is_aligned(ib_factor x, int size) {
    return ((uintptr_t)x.data | (uintptr_t)x.line_stride | (uintptr_t)x.step) % (uintptr_t)size == 0;
}

/* `a` and `b` are the arguments of the first term, and `other` is the second, in the same order if `side` is
 * 0. */
static bool pair_parts(estimate_job *job, argument a, argument b, const ib_instruction *other, int side) {
    if (other->kind != IB_TERM || other->slot != 0 || other->arg_count != 2) return false;
    const argument c = find_argument(job->plan->program, other, side),
                   d = find_argument(job->plan->program, other, !side);
    if (c.load != a.load || d.load != b.load || c.is_imaginary == a.is_imaginary ||
        d.is_imaginary == b.is_imaginary)
        return false;
    if (job->a.step != 2 * job->size || job->b.step != 2 * job->size) return false;
    job->pairing = a.is_imaginary == b.is_imaginary ? IB_STRAIGHT : IB_CROSSED;
    job->b.signs[a.is_imaginary] = a.sign * b.sign;
    job->b.signs[c.is_imaginary] = c.sign * d.sign;
    job->cancels = job->pairing == IB_CROSSED && job->b.signs[0] != job->b.signs[1] &&
                   job->a.data == job->b.data && job->a.line_stride == job->b.line_stride;
    job->a.step = job->b.step = job->size;
    job->length *= 2;
    return true;
}

/* Accepts a sum, a mean, a variance or a sum of products of arrays of the result's type, read as they are.
 * Only a sum of products may be complex. */
static bool find_terms(estimate_job *job, const ib_plan *plan) {
    const ib_instruction *sink = ib_program_sink(plan->program), *term = plan->program->code;
    if (sink->kind != IB_SUM || plan->ndim > 3 || plan->kept != plan->ndim - 1) return false;
    job->plan = plan;
    job->axis = plan->axis + plan->ndim - 2;
    if (sink->type != IB_f32 && sink->type != IB_f64) return false;
    while ((term->kind == IB_LOAD || term->kind == IB_APPLY) && !term->checks) term++;
    if (term->kind != IB_TERM || term->slot != 0 || sink - term > 2) return false;
    argument a = find_argument(plan->program, term, 0),
             b = find_argument(plan->program, term, term->arg_count - 1);
    if (!a.load || !b.load) return false;
    const bool vector_first = job->axis[0].stride[a.load->slot] == 0;
    if (vector_first) {
        const argument vector = a;
        a = b;
        b = vector;
    }
    const ib_reduce_job *how = plan->job;
    job->slots[0] = a.load->slot, job->slots[1] = b.load->slot;
    job->a = factor_of(job, a);
    job->b = factor_of(job, b);
    job->out = (char *)plan->address[sink->slot];
    job->size = ib_size_of(sink->type);
    job->lines = job->axis[0].extent;
    job->length = job->axis[1].extent;
    job->divisor = (double)how->divisor;
    job->formula = (ib_formula){sink->op, true, true, job->size == 4, how->root, how->ddof};
    job->form = term->arg_count == 1                          ? IB_ALONE
                : job->b.line_stride == 0 && a.load != b.load ? IB_BY_VECTOR
                                                              : IB_PAIRED;
    if (!is_aligned(job->a, job->size) || !is_aligned(job->b, job->size)) return false;
    if (sink->op == 2)
        return job->size == 8 && is_real(a) && is_real(b) && job->form == IB_PAIRED &&
               term[1].kind == IB_TERM;
    if (sink->op != 1 || how->root) return false;
    if (term + 1 == sink) return is_real(a) && is_real(b);
    return job->form != IB_ALONE && how->divisor == 1 && pair_parts(job, a, b, term + 1, vector_first);
}

static bool find_layout(estimate_job *job) {
    const ib_factor a = job->a, b = job->b;
    if (a.step == job->size && b.step == job->size && job->length >= SHORT_LINE) {
        job->layout = IB_DENSE_LINES;
        return job->lines > 1 || job->size == 8 || job->pairing != IB_REAL;
    }
    if (job->pairing != IB_REAL) return false;
    const bool rows_are_dense =
        a.line_stride == job->size && (b.line_stride == job->size || job->form == IB_BY_VECTOR);
    job->layout = rows_are_dense ? IB_DENSE_ROWS : IB_ANY_STRIDES;
    return (job->lines >= FEW_LINES || job->plan->ndim == 3) && (rows_are_dense || job->length < SHORT_LINE);
}

/* The exponents of some finite elements other than zero. They only guide the choice of method. */
static ib_exponents sample(const estimate_job *job, ib_factor x) {
    ib_exponents seen = {INT16_MIN, INT16_MAX, true};
    for (int64_t k = 0; k < SAMPLES; k++) {
        const double value =
            element(job, x, k * 37 % SAMPLES * job->lines / SAMPLES, k * job->length / SAMPLES);
        if (value == 0 || !ib_isfinite_f64(value)) continue;
        seen.top = (int)ib_max(seen.top, ib_last_place(value) + 53);
        seen.bottom = (int)ib_min(seen.bottom, ib_last_place(value) + 53);
    }
    return seen;
}

/* Scales a factor whose values are extreme. Returns the exponent that undoes that. */
static int choose_scale(const estimate_job *job, ib_factor *x) {
    const int top = sample(job, *x).top;
    /* Small values add up well enough as they are. */
    const bool is_tiny = job->form != IB_ALONE && top < -EXTREME_F64 && top != INT16_MIN;
    const int exponent = top > EXTREME_F64 || is_tiny ? (int)ib_max(top - SCALED_TOP, -1000) : 0;
    x->scale = ib_power_of_two(-exponent);
    return exponent;
}

static bool scales_down(const estimate_job *job) { return job->a.scale < 1 || job->b.scale < 1; }

/* Each of a term's few operations may lose 2^-1022 to underflow, since it may be flushed to zero. What a
 * scaled element loses is then multiplied by the other, which is below 2^1024 if the estimate is finite. */
static double underflow_per_term(const estimate_job *job) {
    if (job->form == IB_ALONE || !scales_down(job)) return 0x1p-1000;
    return 0x1p-1000 + 8 * (ib_minimum_f64(job->a.scale, 1) + ib_minimum_f64(job->b.scale, 1));
}

/* Chooses the scales. Returns whether estimates are likely to be faster than exact sums. */
static bool is_worthwhile(estimate_job *job) {
    bool is_extreme = false;
    if (job->lines * job->length >= WORTH_SAMPLING && job->size == 8) {
        job->exponent = choose_scale(job, &job->a);
        if (job->form != IB_ALONE && !job->formula.root) job->exponent += choose_scale(job, &job->b);
        if (job->formula.root) job->b.scale = job->a.scale;
        is_extreme = job->a.scale != 1 || job->b.scale != 1;
    } else if (job->lines * job->length >= WORTH_SAMPLING && job->layout == IB_DENSE_ROWS) {
        const ib_exponents seen = sample(job, job->a);
        is_extreme = seen.top - seen.bottom > WIDE_F32;
    }
    job->slack = (double)job->length * underflow_per_term(job);
    return is_extreme || job->pairing != IB_REAL || (job->form == IB_BY_VECTOR && job->lines > 1);
}

static double *array_of(const estimate_job *job, int task, int array) {
    return job->workspaces + ((int64_t)task * ARRAYS + array) * job->spacing;
}

static ib_estimates estimates_of(const estimate_job *job, int task, int sum) {
    double *hi = array_of(job, task, sum == 0 ? HI : SECOND_HI);
    return (ib_estimates){hi, hi + job->spacing, hi + 2 * job->spacing};
}

static int64_t lines_in_block(const estimate_job *job, int64_t first) {
    return ib_min(job->block, job->lines - first);
}

static void clear_estimates(const estimate_job *job, int task) {
    memset(array_of(job, task, HI), 0, (size_t)(job->formula.sums * 3 * job->spacing) * sizeof(double));
}

/* Scaling down makes subnormals, on which x86 processors are slow, unless they flush them to zero. */
static void flush_to_zero(bool flushes) {
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(flushes ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#else
    (void)flushes;
#endif
}

static void add_stretch(const estimate_job *job, int task, int64_t first, int64_t from) {
    ib_factor a = job->a, b = job->b;
    a.data += first * a.line_stride + from * a.step;
    b.data += first * b.line_stride + from * b.step;
    if (scales_down(job)) flush_to_zero(true);
    for (int sum = 0; sum < job->formula.sums; sum++) {
        const ib_estimates sums = estimates_of(job, task, sum);
        ib_estimate_loop *const *loops =
            job->pairing == IB_REAL
                ? ib_simd.sums->estimates->add[job->size == 8][job->layout]
                : ib_simd.sums->estimates->add_complex[job->size == 8][job->pairing == IB_CROSSED];
        loops[sum == 0 ? job->form : IB_ALONE](&sums, &a, &b, lines_in_block(job, first),
                                               ib_min(job->stretch, job->length - from));
    }
    if (scales_down(job)) flush_to_zero(false);
}

/* For float64 means and variances. Each result rises with its first sum, so that sum's margin stands for all
 * errors: a variance's numerator is n Q - S², so an error e in S counts as (2 |S| + e) e / n in Q. */
static void round_formulas(const estimate_job *job, int task, int64_t lines) {
    const ib_estimates first = estimates_of(job, task, 0), second = estimates_of(job, task, 1);
    double *results = array_of(job, task, RESULTS), *other_end = array_of(job, task, OTHER_END);
    double *doubts = array_of(job, task, DOUBTS), *counts = array_of(job, task, COUNTS);
    double *zeros = array_of(job, task, ZEROS), *upper_lo = first.drift;
    for (int64_t i = 0; i < lines; i++) {
        double margin = IB_MARGIN_PER_DRIFT * first.drift[i] + job->slack;
        if (job->formula.sums > 1) {
            const double error = IB_MARGIN_PER_DRIFT * second.drift[i] + job->divisor * 0x1p-1000;
            margin += 2 * (2 * ib_magnitude_f64(second.hi[i] + second.lo[i]) + error) * error / job->divisor;
        }
        /* Beyond this limit a double-double's arithmetic might overflow. */
        if (!(ib_magnitude_f64(first.hi[i]) + first.drift[i] + margin < IB_DD_LIMIT))
            first.hi[i] = ib_nan_f64();
        upper_lo[i] = first.lo[i] + margin;
        first.lo[i] -= margin;
        counts[i] = job->divisor;
        zeros[i] = 0;
    }
    ib_dd_columns dds[2 * IB_MAX_SUMS] = {{first.hi, first.lo}, {zeros, zeros}, {second.hi, second.lo}};
    ib_simd.sums->finish(other_end, doubts, dds, counts, lines, job->formula);
    for (int64_t i = 0; i < lines; i++) other_end[i] = doubts[i] == 0 ? other_end[i] : ib_nan_f64();
    dds[0].lo = upper_lo;
    ib_simd.sums->finish(results, doubts, dds, counts, lines, job->formula);
    for (int64_t i = 0; i < lines; i++)
        if (doubts[i] != 0 || results[i] != other_end[i] || results[i] == 0) results[i] = ib_nan_f64();
}

/* Returns a NaN if this second rounding might differ from a single one. A root is defined to have both. */
static double unscale(const estimate_job *job, double x) {
    const double result = ib_ldexp_f64(x, job->exponent);
    if (job->formula.root || !(ib_magnitude_f64(result) < 0x1p-1021)) return result;
    const double below = ib_ldexp_f64(ib_neighbour(x, -1), job->exponent);
    return below == ib_ldexp_f64(ib_neighbour(x, 1), job->exponent) ? result : ib_nan_f64();
}

/* Gives up, with any result, when the job has added too many terms in this way. */
static double exact_result(estimate_job *job, int64_t line) {
    ib_superaccumulator superaccumulators[2];
    superaccumulators[0].load = superaccumulators[1].load = 0;
    ib_sum sums[IB_MAX_SUMS] = {0};
    const int64_t left = job->exact_terms_left;
    int64_t i = 0;
    for (; i < job->length && i <= left && !ib_isnan_f64(sums[0].values.hi); i++) {
        const double a = element(job, job->a, line, i);
        const double b =
            job->form == IB_ALONE
                ? 1
                : job->b.signs[i & 1] * element(job, job->b, line, i ^ (job->pairing == IB_CROSSED));
        if (!ib_isfinite_f64(a) || !ib_isfinite_f64(b)) {
            sums[0].values.hi += a * b;
        } else if (a != 0 && b != 0) {
            ib_superaccumulator_add_product(superaccumulators, a, b);
            if (job->formula.sums > 1) ib_superaccumulator_add(superaccumulators + 1, a);
        }
    }
    const int64_t cost_of_rounding = ib_isfinite_f64(sums[0].values.hi) ? 64 : 0;
    job->exact_terms_left -= i + cost_of_rounding;
    return ib_formula_exactly(sums, superaccumulators, job->divisor, job->formula);
}

static bool must_stop(const estimate_job *job) { return job->exact_terms_left < 0 || ib_interrupted(); }

static void finish_f32(estimate_job *job, int task, int64_t first, int64_t lines) {
    const ib_estimates sums = estimates_of(job, task, 0);
    float *results = (float *)array_of(job, task, RESULTS);
    if (!ib_simd.sums->estimates->round_f32(results, &sums, lines, job->divisor)) return;
    for (int64_t i = 0; i < lines && job->exact_terms_left >= 0; i++) {
        if (!ib_isnan_f32(results[i])) continue;
        /* Finite float32 terms cannot overflow a double. */
        const double result = ib_isfinite_f64(sums.hi[i]) ? exact_result(job, first + i) : sums.hi[i];
        results[i] = ib_canonical_f32((float)result);
    }
}

static void finish_f64(estimate_job *job, int task, int64_t first, int64_t lines) {
    const ib_estimates sums = estimates_of(job, task, 0);
    double *results = array_of(job, task, RESULTS);
    if (job->divisor != 1 || job->formula.sums > 1)
        round_formulas(job, task, lines);
    else if (!ib_simd.sums->estimates->round_f64(results, &sums, lines, job->slack) && job->exponent == 0)
        return;
    for (int64_t i = 0; i < lines && job->exact_terms_left >= 0; i++) {
        if (job->exponent != 0) results[i] = unscale(job, results[i]);
        if (ib_isnan_f64(results[i])) results[i] = exact_result(job, first + i);
    }
}

static void finish_cancelled(estimate_job *job, int task, int64_t first, int64_t lines) {
    double *results = array_of(job, task, RESULTS);
    for (int64_t i = 0; i < lines && job->exact_terms_left >= 0; i++) {
        const double result = ib_isfinite_f64(array_of(job, task, HI)[i]) ? 0 : exact_result(job, first + i);
        if (job->size == 4)
            ((float *)results)[i] = ib_canonical_f32((float)result);
        else
            results[i] = result;
    }
}

static void write_block(estimate_job *job, int task, int64_t first) {
    const int64_t lines = lines_in_block(job, first);
    (job->cancels ? finish_cancelled : job->size == 4 ? finish_f32 : finish_f64)(job, task, first, lines);
    const int slot = ib_program_sink(job->plan->program)->slot;
    const int64_t stride = job->axis[0].stride[slot];
    const ib_rectangle out = {.data = job->out + first * stride, .col_stride = stride};
    ib_simd.moves->copy(out, ib_dense_rectangle(array_of(job, task, RESULTS), lines, job->size), 1, lines,
                        job->size);
}

static void take_blocks(void *context, int task) {
    estimate_job *job = context;
    for (int64_t first; (first = atomic_fetch_add(&job->next, job->block)) < job->lines;) {
        clear_estimates(job, task);
        for (int64_t from = 0; from < job->length; from += job->stretch) {
            if (must_stop(job)) return;
            add_stretch(job, task, first, from);
        }
        write_block(job, task, first);
    }
}

static void take_stretches(void *context, int task) {
    estimate_job *job = context;
    clear_estimates(job, task);
    for (int64_t from; (from = atomic_fetch_add(&job->next, job->stretch)) < job->length && !must_stop(job);)
        add_stretch(job, task, job->shared_block, from);
}

static void share_each_block(estimate_job *job, int threads) {
    for (job->shared_block = 0; job->shared_block < job->lines; job->shared_block += job->block) {
        job->next = 0;
        ib_parallel(threads, take_stretches, job);
        if (must_stop(job)) return;
        for (int task = 1; task < threads; task++) {
            for (int sum = 0; sum < job->formula.sums; sum++) {
                const ib_estimates other = estimates_of(job, task, sum);
                for (int64_t i = 0; i < lines_in_block(job, job->shared_block); i++)
                    ib_estimates_join(estimates_of(job, 0, sum), i, other.hi[i], other.lo[i], other.drift[i]);
            }
        }
        write_block(job, 0, job->shared_block);
    }
}

/* A small product of matrices is a matrix times a vector for each place along the plan's first axis. */
static bool is_small_product(const estimate_job *job, int threads) {
    const int64_t *strides = job->plan->axis[0].stride;
    return threads == 1 && job->form == IB_BY_VECTOR && job->pairing == IB_REAL &&
           job->lines >= FEW_COLUMNS && ib_plan_size(job->plan, 0, 3) < WORTH_SAMPLING &&
           (strides[job->slots[0]] | strides[job->slots[1]]) % job->size == 0;
}

static void take_each_vector(estimate_job *job) {
    const ib_axis *axis = job->plan->axis;
    const ib_factor a = job->a, b = job->b;
    const int out = ib_program_sink(job->plan->program)->slot;
    for (int64_t k = 0; k < axis->extent && job->exact_terms_left >= 0; k++) {
        job->a.data = a.data + k * axis->stride[job->slots[0]];
        job->b.data = b.data + k * axis->stride[job->slots[1]];
        job->out = (char *)job->plan->address[out] + k * axis->stride[out];
        for (int64_t first = 0; first < job->lines; first += job->block) {
            clear_estimates(job, 0);
            add_stretch(job, 0, first, 0);
            write_block(job, 0, first);
        }
    }
}

bool ib_sum_by_estimates(const ib_plan *plan, int threads) {
    estimate_job job = {0};
    if (!find_terms(&job, plan) || (plan->ndim == 3 && !is_small_product(&job, threads))) return false;
    if (!find_layout(&job) || !is_worthwhile(&job)) return false;
    /* Small blocks of dense lines share out well, and soon show if too many results are in doubt. */
    const int64_t longest = job.layout == IB_DENSE_LINES ? 4 * ib_divide_up(STRETCH, job.length) : MAX_BLOCK;
    job.block = ib_min(job.lines, ib_min(longest, MAX_BLOCK));
    job.spacing = 32 * ib_divide_up(job.block, 32) + 8; /* the 8 spreads the arrays over the cache's sets */
    const int64_t blocks = ib_divide_up(job.lines, job.block);
    const bool shares_blocks = threads > 1 && blocks < 4 * (int64_t)threads && job.length >= MAX_BLOCK / 4;
    job.stretch =
        shares_blocks ? ib_min(8 * ib_divide_up(job.length, 32 * (int64_t)threads), STRETCH) : STRETCH;
    job.exact_terms_left = job.lines * job.length / EXACT_SHARE + 256;
    job.workspaces = ib_cpu_quick_scratch((size_t)(threads * job.spacing) * ARRAYS * sizeof(double));
    if (!job.workspaces) return false;
    if (plan->ndim == 3)
        take_each_vector(&job);
    else if (shares_blocks)
        share_each_block(&job, threads);
    else
        ib_parallel(threads, take_blocks, &job);
    ib_cpu_quick_free(job.workspaces);
    return job.exact_terms_left >= 0 || ib_interrupted();
}
