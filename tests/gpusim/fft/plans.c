/* The cuFFT entry points: plans, and the rules that a transform must meet before it is queued. */
#include "driver/memory.h"
#include "fft/execution.h"

#include <cufft.h>

#define MOST_TABLE_ENTRIES ((size_t)1 << 24) /* so that lengths past 2^32 still plan */

/* A side's layout as the planner was given it. Without `advanced`, data is packed and the rest is ignored. */
typedef struct {
    size_t embed[3], stride, distance;
} Embedding;

typedef struct {
    bool live, made, advanced, allocates;
    int device;
    cufftType type;
    size_t n[3], batch;
    Embedding input, output;
    CUstream stream;
    uint64_t work_area, work_size;
    Allocation *own_area, *tables;
    Position last_run;
    uint64_t last_area;
    int setter;    /* the thread that has set the stream or work area and not yet run the plan, or 0 */
    int displaced; /* a setter whose setting another thread then replaced */
} Plan;

static Plan *plans; /* handle h is plans[h - 1]; handles are not reused */
static size_t plan_count;

static cufftResult admit(const char *function) {
    current_call = function;
    const int injected = injected_error(function);
    if (injected) return injected;
    const CUresult status = check_needs(NEEDS_CONTEXT);
    return status == CUDA_SUCCESS   ? CUFFT_SUCCESS
           : status == sticky_error ? CUFFT_EXEC_FAILED
                                    : CUFFT_INTERNAL_ERROR;
}

static cufftResult find_plan(const char *function, cufftHandle handle, Plan **plan) {
    const cufftResult status = admit(function);
    if (status != CUFFT_SUCCESS) return status;
    REQUIRE(handle > 0 && (size_t)handle <= plan_count && plans[handle - 1].live, CUFFT_INVALID_PLAN,
            "%d is not a live plan", handle);
    *plan = &plans[handle - 1];
    REQUIRE((*plan)->device == current_device(), CUFFT_INVALID_DEVICE, "the plan belongs to another context");
    return CUFFT_SUCCESS;
}

/* Takes the lock and declares `plan`, or returns the error. */
#define ENTER_PLAN(function, handle)                                                                         \
    LOCK();                                                                                                  \
    Plan *plan = NULL;                                                                                       \
    const cufftResult found = find_plan(function, handle, &plan);                                            \
    if (found != CUFFT_SUCCESS) return found

static int thread_number(void) {
    static int threads;
    static _Thread_local int number;
    if (!number) number = ++threads;
    return number;
}

static void note_setting(Plan *plan, bool changes) {
    const int thread = thread_number();
    if (plan->displaced == thread) plan->displaced = 0;
    if (changes && plan->setter && plan->setter != thread) plan->displaced = plan->setter;
    plan->setter = thread;
}

cufftResult cufftCreate(cufftHandle *handle) {
    LOCK();
    const cufftResult status = admit(__func__);
    if (status != CUFFT_SUCCESS) return status;
    plans = checked(realloc(plans, (plan_count + 1) * sizeof *plans));
    plans[plan_count++] = (Plan){.live = true, .allocates = true, .device = current_device()};
    counters.live.plans++;
    *handle = (cufftHandle)plan_count;
    return CUFFT_SUCCESS;
}

static void free_owned(const Plan *plan, Allocation **owned) {
    if (!*owned) return;
    run_device(plan->device);
    device_free(*owned);
    *owned = NULL;
    finish_wait();
}

cufftResult cufftDestroy(cufftHandle handle) {
    ENTER_PLAN(__func__, handle);
    free_owned(plan, &plan->own_area);
    free_owned(plan, &plan->tables);
    plan->live = false;
    counters.live.plans--;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
    ENTER_PLAN(__func__, handle);
    REQUIRE(!plan->made, CUFFT_INVALID_PLAN, "this must come before the plan is made");
    plan->allocates = allocates;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
    ENTER_PLAN(__func__, handle);
    CUstream resolved = stream;
    if (!resolve_stream(&resolved)) return CUFFT_INVALID_VALUE;
    note_setting(plan, stream != plan->stream);
    plan->stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *area) {
    ENTER_PLAN(__func__, handle);
    REQUIRE(plan->made, CUFFT_INVALID_PLAN, "this must come after the plan is made");
    free_owned(plan, &plan->own_area);
    note_setting(plan, (uintptr_t)area != plan->work_area);
    plan->work_area = (uintptr_t)area;
    return CUFFT_SUCCESS;
}

static bool takes_real(cufftType type) { return type == CUFFT_R2C || type == CUFFT_D2Z; }

static bool gives_real(cufftType type) { return type == CUFFT_C2R || type == CUFFT_Z2D; }

static size_t complex_size(cufftType type) {
    return type == CUFFT_C2C || type == CUFFT_R2C || type == CUFFT_C2R ? 8 : 16;
}

/* The last extent of a side: only half of a real transform's spectrum is stored. */
static size_t last_extent(const Plan *plan, bool is_output) {
    return (is_output ? takes_real(plan->type) : gives_real(plan->type)) ? plan->n[2] / 2 + 1 : plan->n[2];
}

static cufftResult read_embedding(Plan *plan, bool is_output, int rank, const long long *embed,
                                  long long stride, long long distance) {
    REQUIRE(stride >= 1 && (distance >= 1 || plan->batch == 1), CUFFT_INVALID_VALUE,
            "strides and distances must be positive");
    Embedding *side = is_output ? &plan->output : &plan->input;
    *side = (Embedding){{1, 1, 1}, (size_t)stride, (size_t)distance};
    for (int i = 1; i < rank; i++) { /* the outermost extent enters no address */
        const int axis = 3 - rank + i;
        const size_t needed = axis == 2 ? last_extent(plan, is_output) : plan->n[axis];
        REQUIRE(embed[i] >= (long long)needed, CUFFT_INVALID_VALUE,
                "an embedding of %lld cannot hold %zu elements", embed[i], needed);
        side->embed[axis] = (size_t)embed[i];
    }
    return CUFFT_SUCCESS;
}

static bool has_only_small_factors(size_t n) {
    for (size_t factor = 2; factor <= 127; factor++)
        while (n % factor == 0) n /= factor;
    return n == 1;
}

static cufftResult read_shape(Plan *plan, int rank, const long long *n, long long batch, size_t *elements) {
    REQUIRE(rank >= 1 && rank <= 3, CUFFT_INVALID_VALUE, "the rank must be 1 to 3, not %d", rank);
    REQUIRE(batch >= 1, CUFFT_INVALID_SIZE, "the batch must be positive, not %lld", batch);
    *elements = plan->batch = (size_t)batch;
    bool smooth = true;
    for (int axis = 0; axis < 3; axis++) {
        const long long extent = axis < 3 - rank ? 1 : n[axis - (3 - rank)];
        REQUIRE(extent >= 1, CUFFT_INVALID_SIZE, "sizes must be positive, not %lld", extent);
        plan->n[axis] = (size_t)extent;
        smooth &= has_only_small_factors(plan->n[axis]);
        if (__builtin_mul_overflow(*elements, plan->n[axis], elements) || *elements >> 48)
            return CUFFT_INVALID_SIZE;
    }
    return *elements >> 32 && !smooth ? CUFFT_INVALID_SIZE : CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *n, long long *inembed,
                                long long istride, long long idist, long long *onembed, long long ostride,
                                long long odist, cufftType type, long long batch, size_t *work_size) {
    ENTER_PLAN(__func__, handle);
    REQUIRE(!plan->made, CUFFT_INVALID_PLAN, "a handle makes only one plan");
    REQUIRE(takes_real(type) || gives_real(type) || type == CUFFT_C2C || type == CUFFT_Z2Z,
            CUFFT_INVALID_TYPE, "unknown type %#x", type);
    REQUIRE(n && work_size, CUFFT_INVALID_VALUE, "the sizes and the work size need pointers");
    plan->type = type;
    plan->advanced = inembed && onembed;
    size_t elements = 0;
    cufftResult status = read_shape(plan, rank, n, batch, &elements);
    if (!status && plan->advanced) status = read_embedding(plan, false, rank, inembed, istride, idist);
    if (!status && plan->advanced) status = read_embedding(plan, true, rank, onembed, ostride, odist);
    if (status) return status;

    /* A plan holds device memory even without a work area: twiddle factors, and Bluestein's chirp. */
    size_t entries = 0;
    for (int axis = 3 - rank; axis < 3; axis++)
        entries += plan->n[axis] * (has_only_small_factors(plan->n[axis]) ? 1 : 5);
    if (entries > MOST_TABLE_ENTRIES) entries = MOST_TABLE_ENTRIES;
    if (!plan->tables) plan->tables = device_allocate(plan->device, entries * complex_size(type));
    if (!plan->tables) return CUFFT_ALLOC_FAILED;

    /* As in cuFFT, some small transforms need no work area at all. */
    const bool small = rank == 1 && plan->n[2] <= 64 && (plan->n[2] & (plan->n[2] - 1)) == 0;
    plan->work_size = small ? 0 : elements * complex_size(type);
    if (plan->allocates && plan->work_size) {
        plan->own_area = device_allocate(plan->device, plan->work_size);
        if (!plan->own_area) return CUFFT_ALLOC_FAILED;
        plan->work_area = plan->own_area->base;
    }
    *work_size = plan->work_size;
    plan->made = true;
    counters.plans_made++;
    return CUFFT_SUCCESS;
}

static Layout make_layout(const Plan *plan, bool is_output, const void *address, bool in_place) {
    const bool real = is_output ? gives_real(plan->type) : takes_real(plan->type);
    const size_t *n = plan->n, last = last_extent(plan, is_output);
    const size_t row = real && in_place ? 2 * (n[2] / 2 + 1) : last; /* room for the spectrum */
    const Embedding packed = {{n[0], n[1], row}, 1, n[0] * n[1] * row};
    const Embedding *side = !plan->advanced ? &packed : is_output ? &plan->output : &plan->input;
    return (Layout){
        (uintptr_t)address,
        complex_size(plan->type) / (real ? 2 : 1),
        {n[0], n[1], last},
        {side->stride * side->embed[2] * side->embed[1], side->stride * side->embed[2], side->stride},
        side->distance};
}

static cufftResult check_buffer(const Execution *e, const char *what, uint64_t address, uint64_t size) {
    Allocation *a;
    const char *problem = memory_check_call(address, size, e->device, &a);
    REQUIRE(!problem, CUFFT_INVALID_VALUE, "%s: %s", what, problem);
    REQUIRE(address % e->complex_size == 0, CUFFT_INVALID_VALUE,
            "%s: not aligned to the %zu bytes of a complex", what, e->complex_size);
    return CUFFT_SUCCESS;
}

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size) {
    return a < b + b_size && b < a + a_size;
}

static cufftResult check_buffers(const Execution *e) {
    const uint64_t in = e->input.address, in_size = layout_span(&e->input, e->batch);
    const uint64_t out = e->output.address, out_size = layout_span(&e->output, e->batch);
    cufftResult status = check_buffer(e, "input", in, in_size);
    if (!status) status = check_buffer(e, "output", out, out_size);
    if (status) return status;
    REQUIRE(in == out || !overlap(in, in_size, out, out_size), CUFFT_INVALID_VALUE,
            "input and output overlap but are not the same");
    if (in == out && e->input.element_size != e->output.element_size) {
        const size_t in_bytes = e->input.element_size, out_bytes = e->output.element_size;
        REQUIRE((e->batch == 1 || e->input.distance * in_bytes == e->output.distance * out_bytes) &&
                    (e->n[1] == 1 || e->input.steps[1] * in_bytes == e->output.steps[1] * out_bytes),
                CUFFT_INVALID_VALUE, "in place, real rows must be padded to the length of the complex ones");
    }
    if (!e->work_size) return CUFFT_SUCCESS;
    REQUIRE(e->work_area, CUFFT_NO_WORKSPACE, "the plan has no work area");
    REQUIRE(!overlap(in, in_size, e->work_area, e->work_size) &&
                !overlap(out, out_size, e->work_area, e->work_size),
            CUFFT_INVALID_VALUE, "the work area overlaps the data");
    return check_buffer(e, "work area", e->work_area, e->work_size);
}

static cufftResult execute(const char *function, cufftHandle handle, cufftType type, const void *input,
                           const void *output, int sign) {
    ENTER_PLAN(function, handle);
    REQUIRE(plan->made && plan->type == type, CUFFT_INVALID_PLAN, "the plan was not made for this transform");
    REQUIRE(sign == CUFFT_FORWARD || sign == CUFFT_INVERSE, CUFFT_INVALID_VALUE, "unknown direction %d",
            sign);
    REQUIRE(plan->displaced != thread_number(), CUFFT_INVALID_PLAN,
            "two threads use the plan at once: another has changed what this one set");
    CUstream stream = plan->stream;
    if (!resolve_stream(&stream)) return CUFFT_INVALID_VALUE;
    const Execution execution = {.call = function,
                                 .device = plan->device,
                                 .sign = sign,
                                 .n = {plan->n[0], plan->n[1], plan->n[2]},
                                 .batch = plan->batch,
                                 .complex_size = complex_size(type),
                                 .input = make_layout(plan, false, input, input == output),
                                 .output = make_layout(plan, true, output, input == output),
                                 .work_area = plan->work_area,
                                 .work_size = plan->work_size};
    const cufftResult status = check_buffers(&execution);
    if (status) return status;
    const bool area_busy =
        plan->work_size && plan->last_area == plan->work_area && !is_reached(plan->last_run);
    const bool implicit_order = area_busy && stream->blocking && plan->last_run.stream->blocking;
    REQUIRE(!area_busy || implicit_order || stream_follows(stream, UINT64_MAX, plan->last_run),
            CUFFT_EXEC_FAILED, "a transform on another stream may still be using the work area");

    Execution *queued = zeroed(sizeof *queued);
    *queued = execution;
    plan->last_run = enqueue(stream, &queued->work, run_execution);
    plan->last_area = plan->work_area;
    if (plan->setter == thread_number()) plan->setter = 0;
    counters.transforms++;
    return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *input, cufftComplex *output, int direction) {
    return execute(__func__, plan, CUFFT_C2C, input, output, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *input, cufftComplex *output) {
    return execute(__func__, plan, CUFFT_R2C, input, output, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *input, cufftReal *output) {
    return execute(__func__, plan, CUFFT_C2R, input, output, CUFFT_INVERSE);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *input, cufftDoubleComplex *output,
                         int direction) {
    return execute(__func__, plan, CUFFT_Z2Z, input, output, direction);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *input, cufftDoubleComplex *output) {
    return execute(__func__, plan, CUFFT_D2Z, input, output, CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *input, cufftDoubleReal *output) {
    return execute(__func__, plan, CUFFT_Z2D, input, output, CUFFT_INVERSE);
}
