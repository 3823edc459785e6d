#include "core/dtype.h"

#include "core/fp_mode.h"
#include "math/scalar/scalar.h"

const ib_dtype_info ib_dtypes[IB_DTYPE_COUNT] = {
    [IB_b8] = {"bool", "b8", IB_KIND_BOOL, 1, IB_b8},
    [IB_i8] = {"int8", "i8", IB_KIND_SIGNED, 1, IB_i8},
    [IB_u8] = {"uint8", "u8", IB_KIND_UNSIGNED, 1, IB_u8},
    [IB_i16] = {"int16", "i16", IB_KIND_SIGNED, 2, IB_i16},
    [IB_u16] = {"uint16", "u16", IB_KIND_UNSIGNED, 2, IB_u16},
    [IB_i32] = {"int32", "i32", IB_KIND_SIGNED, 4, IB_i32},
    [IB_u32] = {"uint32", "u32", IB_KIND_UNSIGNED, 4, IB_u32},
    [IB_i64] = {"int64", "i64", IB_KIND_SIGNED, 8, IB_i64},
    [IB_u64] = {"uint64", "u64", IB_KIND_UNSIGNED, 8, IB_u64},
    [IB_f16] = {"float16", "f16", IB_KIND_FLOAT, 2, IB_f16},
    [IB_f32] = {"float32", "f32", IB_KIND_FLOAT, 4, IB_f32},
    [IB_f64] = {"float64", "f64", IB_KIND_FLOAT, 8, IB_f64},
    [IB_c64] = {"complex64", "c64", IB_KIND_COMPLEX, 8, IB_f32},
    [IB_c128] = {"complex128", "c128", IB_KIND_COMPLEX, 16, IB_f64},
};

bool ib_casts_safely(ib_dtype from, ib_dtype to) {
    if (from == to || from == IB_b8) return true;
    if (ib_kind_of(from) > ib_kind_of(to)) return false;
    const int have = ib_size_of(ib_dtypes[from].part), room = ib_size_of(ib_dtypes[to].part);
    if (ib_kind_of(from) == ib_kind_of(to) || ib_is_inexact(from)) return room >= have;
    /* NumPy counts float64 as safe for every integer. */
    return room > have || (ib_is_inexact(to) && room == 8);
}

ib_dtype ib_promote(ib_dtype a, ib_dtype b) {
    ib_dtype type = a > b ? a : b;
    while (!ib_casts_safely(a, type) || !ib_casts_safely(b, type)) type++;
    return type;
}

ib_dtype ib_promote_weak(ib_dtype strong, ib_dtype weak) {
    if (weak == IB_i64) return strong == IB_b8 ? weak : strong;
    if (!ib_is_inexact(strong)) return weak;
    return weak == IB_c128 ? ib_promote(strong, IB_c64) : strong;
}

#define CONVERT_CASE(to, part, from)                                                                         \
    case IB_##to: {                                                                                          \
        const ib_##to converted = IB_CONVERT(from, to, source);                                              \
        memcpy(result, &converted, sizeof converted);                                                        \
        break;                                                                                               \
    }

/* The conversion is out of line, so that the compiler cannot move it across the change of mode. */
#define DEFINE_SCALAR_FROM(function, tag)                                                                    \
    static __attribute__((noinline)) void convert_##tag(ib_scalar *result, ib_dtype type, ib_##tag source) { \
        switch (type) {                                                                                      \
            IB_EACH_DTYPE(CONVERT_CASE, tag)                                                                 \
        case IB_DTYPE_COUNT: break;                                                                          \
        }                                                                                                    \
    }                                                                                                        \
    ib_scalar function(ib_dtype type, ib_##tag value) {                                                      \
        ib_scalar result = {{0, 0}};                                                                         \
        const ib_fp_mode mode = ib_fp_mode_enter();                                                          \
        convert_##tag(&result, type, value);                                                                 \
        ib_fp_mode_leave(mode);                                                                              \
        return result;                                                                                       \
    }

DEFINE_SCALAR_FROM(ib_scalar_from_integer, i64)
DEFINE_SCALAR_FROM(ib_scalar_from_complex, c128)
