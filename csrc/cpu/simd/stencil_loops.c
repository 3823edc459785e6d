/* This instruction set's loops, in the order of core/stencils.def. */
#include "cpu/simd/stencil_loops.h"

#include "math/intrinsics.h"

#define IB_STENCIL(name, ...) extern const ib_stencil_loop IB_FOR_THIS_ISA(ib_stencil_##name);
#include "core/stencils.def"
#undef IB_STENCIL

static const ib_stencil_loop *const loops[] = {
#define IB_STENCIL(name, ...) &IB_FOR_THIS_ISA(ib_stencil_##name),
#include "core/stencils.def"
#undef IB_STENCIL
};

/* The pixels move as integers, which keeps every bit of a NaN. */
static bool copy_f32(void *to, const void *from, int n) {
    uint32_t largest = 0;
    IB_INDEPENDENT for (int k = 0; k < n; k++) {
        const uint32_t bits = ((uint32_t *)to)[k] = ((const uint32_t *)from)[k];
        largest = bits << 1 > largest ? bits << 1 : largest;
    }
    return largest > ib_bits_f32(ib_inf_f32()) << 1;
}

static bool copy_f64(void *to, const void *from, int n) {
    uint64_t signs = 0; /* of inf's bits minus a magnitude's */
    IB_INDEPENDENT for (int k = 0; k < n; k++) {
        const uint64_t bits = ((uint64_t *)to)[k] = ((const uint64_t *)from)[k];
        signs |= ib_bits_f64(ib_inf_f64()) - (bits & INT64_MAX);
    }
    return signs >> 63;
}

const ib_stencil_loops IB_FOR_THIS_ISA(ib_stencil_loops) = {loops,
                                                            {[IB_f32] = copy_f32, [IB_f64] = copy_f64}};
