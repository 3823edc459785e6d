/* This instruction set's loops, in the order of core/stencils.def. */
#include "cpu/simd/stencil_loops.h"

#define IB_STENCIL(name, ...) extern const ib_stencil_loop IB_FOR_THIS_ISA(ib_stencil_##name);
#include "core/stencils.def"
#undef IB_STENCIL

static const ib_stencil_loop *const loops[] = {
#define IB_STENCIL(name, ...) &IB_FOR_THIS_ISA(ib_stencil_##name),
#include "core/stencils.def"
#undef IB_STENCIL
};

static bool has_nan_f32(const void *values, int n) {
    const float *x = values;
    int32_t found = 0;
    for (int k = 0; k < n; k++) found |= x[k] != x[k] ? -1 : 0;
    return found;
}

static bool has_nan_f64(const void *values, int n) {
    const double *x = values;
    int64_t found = 0;
    for (int k = 0; k < n; k++) found |= x[k] != x[k] ? -1 : 0;
    return found;
}

const ib_stencil_loops IB_FOR_THIS_ISA(ib_stencil_loops) = {loops,
                                                            {[IB_f32] = has_nan_f32, [IB_f64] = has_nan_f64}};
