/* Runs a queued transform: gathers every batch into a packed complex array, transforms it and scatters it. */
#include "fft/execution.h"

#include "driver/memory.h"
#include "fft/transform.h"

#include <string.h>

typedef enum { GATHER, SCATTER, DESTROY } Pass;

uint64_t layout_span(const Layout *layout, size_t batch) {
    uint64_t last = (batch - 1) * layout->distance;
    for (int axis = 0; axis < 3; axis++) last += (layout->extents[axis] - 1) * layout->steps[axis];
    return (last + 1) * layout->element_size;
}

static Allocation *reach(const Execution *e, const char *what, uint64_t address, uint64_t size) {
    Allocation *a;
    const char *problem = memory_check_work(address, size, e->device, &a);
    if (problem) fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: %s: %s", e->call, what, problem);
    return problem ? NULL : a;
}

static void copy_elements(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step, size_t count,
                          size_t size) {
    if (to_step == size && from_step == size)
        memcpy(to, from, count * size);
    else
        for (size_t k = 0; k < count; k++) memcpy(to + k * to_step, from + k * from_step, size);
}

/* Marks the `bytes` at `offset` as written or, for a read, returns false if they are unwritten. */
static bool account(Allocation *a, uint64_t offset, uint64_t bytes, Pass pass) {
    if (pass == SCATTER) mark_written(a, offset, bytes);
    if (pass == DESTROY) mark_unwritten(a, offset, bytes);
    return pass != GATHER || is_written(a, offset, bytes);
}

static bool walk(const Execution *e, const Layout *layout, Allocation *a, uint8_t *packed, Pass pass) {
    const size_t size = layout->element_size, count = layout->extents[2], step = layout->steps[2] * size;
    for (size_t row = 0; row < e->batch * e->n[0] * e->n[1]; row++, packed += e->n[2] * e->complex_size) {
        const size_t plane = row / e->n[1];
        const uint64_t offset =
            layout->address - a->base +
            size * (plane / e->n[0] * layout->distance + plane % e->n[0] * layout->steps[0] +
                    row % e->n[1] * layout->steps[1]);
        const size_t runs = step == size ? 1 : count;
        for (size_t run = 0; run < runs; run++)
            if (!account(a, offset + run * step, count / runs * size, pass)) return false;
        if (pass == GATHER) copy_elements(packed, e->complex_size, a->data + offset, step, count, size);
        if (pass == SCATTER) copy_elements(a->data + offset, step, packed, e->complex_size, count, size);
    }
    return true;
}

static double get(const Execution *e, const void *reals, size_t index) {
    return e->complex_size == 8 ? ((const float *)reals)[index] : ((const double *)reals)[index];
}

static void put(const Execution *e, void *reals, size_t index, double value) {
    if (e->complex_size == 8)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

/* Completes each row by symmetry. cuFFT leaves open what an imaginary part of the DC or Nyquist term does;
 * here it leaks into the result, where NumPy would drop it. */
static void mirror_rows(const Execution *e, uint8_t *packed, size_t rows) {
    const size_t n = e->n[2];
    for (uint8_t *row = packed; rows-- > 0; row += n * e->complex_size) {
        for (size_t k = 0; k <= n / 2; k++) {
            const double re = get(e, row, 2 * k), im = get(e, row, 2 * k + 1);
            const size_t mirror = (n - k) % n;
            put(e, row, 2 * mirror, mirror == k ? re + im : re);
            put(e, row, 2 * mirror + 1, mirror == k ? 0 : -im);
        }
    }
}

void run_execution(Work *work) {
    const Execution *e = (Execution *)work;
    if (sticky_error) return;
    Allocation *input = reach(e, "input", e->input.address, layout_span(&e->input, e->batch));
    Allocation *output =
        input ? reach(e, "output", e->output.address, layout_span(&e->output, e->batch)) : NULL;
    Allocation *area = output && e->work_size ? reach(e, "work area", e->work_area, e->work_size) : NULL;
    if (sticky_error) return;

    const size_t *n = e->n, rows = e->batch * n[0] * n[1];
    const bool to_real = e->output.element_size < e->complex_size;
    uint8_t *packed = zeroed(rows * n[2] * e->complex_size);
    if (walk(e, &e->input, input, packed, GATHER)) {
        void (*transform)(void *, size_t, size_t, size_t, int) =
            e->complex_size == 8 ? transform_float : transform_double;
        if (n[0] > 1) transform(packed, e->batch, n[0], n[1] * n[2], e->sign);
        if (n[1] > 1) transform(packed, e->batch * n[0], n[1], n[2], e->sign);
        if (to_real) mirror_rows(e, packed, rows);
        transform(packed, rows, n[2], 1, e->sign);
        if (area) mark_unwritten(area, e->work_area - area->base, e->work_size);
        if (to_real) walk(e, &e->input, input, packed, DESTROY);
        walk(e, &e->output, output, packed, SCATTER);
    } else {
        fault(CUDA_ERROR_LAUNCH_FAILED, "%s: read of uninitialised global memory", e->call);
    }
    free(packed);
}
