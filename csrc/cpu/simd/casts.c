/* One loop for each pair of types: f32_from_u16, and so on. */
#include "cpu/simd/simd.h"

/* The sources are spelled out because a list cannot expand inside itself. */
/* clang-format off */
#define EACH_PAIR(X) \
    IB_EACH_DTYPE(X, b8) IB_EACH_DTYPE(X, i8) IB_EACH_DTYPE(X, u8) IB_EACH_DTYPE(X, i16) \
    IB_EACH_DTYPE(X, u16) IB_EACH_DTYPE(X, i32) IB_EACH_DTYPE(X, u32) IB_EACH_DTYPE(X, i64) \
    IB_EACH_DTYPE(X, u64) IB_EACH_DTYPE(X, f16) IB_EACH_DTYPE(X, f32) IB_EACH_DTYPE(X, f64) \
    IB_EACH_DTYPE(X, c64) IB_EACH_DTYPE(X, c128)
/* clang-format on */

#define DEFINE_LOOP(to, part, from)                                                                          \
    static void to##_from_##from(void *out, const void *a, const void *b, const void *c, int64_t n) {        \
        (void)b, (void)c;                                                                                    \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++)                                                                      \
            ((ib_##to *)out)[i] = IB_CONVERT(from, to, ((const ib_##from *)a)[i]);                           \
    }
EACH_PAIR(DEFINE_LOOP)

#define LOOP_ENTRY(to, part, from) [IB_##from][IB_##to] = to##_from_##from,
const ib_cast_loops IB_FOR_THIS_ISA(ib_casts) = {{EACH_PAIR(LOOP_ENTRY)}};
