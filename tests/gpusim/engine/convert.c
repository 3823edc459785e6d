/* Changes of width and type. Those that round do so in the mode that the engine has set. */
#include "engine/float_bits.h"

#include <math.h>

static double half_to_double(uint16_t half) {
    const uint64_t sign = (uint64_t)(half >> 15) << 63, magnitude = (uint64_t)(half & 0x7fff) << 42;
    if ((half & 0x7c00) == 0x7c00) return from_bits64(sign | UINT64_C(0x7ff) << 52 | magnitude);
    return from_bits64(sign | magnitude) * 0x1p1008;
}

static uint16_t double_to_half(double x) {
    const uint16_t sign = bits64(x) >> 48 & 0x8000;
    if (x != x) return AWKWARD_NAN16;
    if (isinf(x)) return sign | 0x7c00;
    if (fabs(x) > 0x1p17) x = copysign(0x1p17, x);
    /* Adding 2^42 times the leading bit leaves the 11 bits of a half, rounded by the processor. */
    const double leading = from_bits64(bits64(x) & UINT64_C(0x7ff) << 52);
    const double shift = copysign((leading > 0x1p-14 ? leading : 0x1p-14) * 0x1p42, x);
    const double rounded = x + shift - shift;
    /* Scaled so, the value overflows a double exactly when it overflows a half, and in the same direction. */
    volatile const double scaled = rounded * 0x1p1008;
    if (fabs(rounded) > 65504) return sign | (isinf(scaled) ? 0x7c00 : 0x7bff);
    return sign | (uint16_t)(bits64(fabs(rounded) * 0x1p-1008) >> 42);
}

static inline double clamped(double x, double low, double high) {
    const double above = x > low ? x : low;
    return above < high ? above : high;
}

#define X a->f64[i]

// clang-format off
static void copy_predicate(OPERANDS) { d->mask = a->mask; }
static LANEWISE(copy8, u8, a->u8[i])
static LANEWISE(copy16, u16, a->u16[i])
static LANEWISE(copy32, u32, a->u32[i])
static LANEWISE(copy64, u64, a->u64[i])
static LANEWISE(u8_to_16, u16, a->u8[i])
static LANEWISE(u8_to_32, u32, a->u8[i])
static LANEWISE(u8_to_64, u64, a->u8[i])
static LANEWISE(s8_to_16, s16, a->s8[i])
static LANEWISE(s8_to_32, s32, a->s8[i])
static LANEWISE(s8_to_64, s64, a->s8[i])
static LANEWISE(u16_to_8, u8, a->u16[i])
static LANEWISE(u16_to_32, u32, a->u16[i])
static LANEWISE(u16_to_64, u64, a->u16[i])
static LANEWISE(s16_to_32, s32, a->s16[i])
static LANEWISE(s16_to_64, s64, a->s16[i])
static LANEWISE(u32_to_8, u8, a->u32[i])
static LANEWISE(u32_to_16, u16, a->u32[i])
static LANEWISE(u32_to_64, u64, a->u32[i])
static LANEWISE(s32_to_64, s64, a->s32[i])
static LANEWISE(u64_to_8, u8, a->u64[i])
static LANEWISE(u64_to_16, u16, a->u64[i])
static LANEWISE(u64_to_32, u32, a->u64[i])

static LANEWISE(join8, u16, b->u8[i] << 8 | a->u8[i])
static LANEWISE(join16, u32, (uint32_t)b->u16[i] << 16 | a->u16[i])
static LANEWISE(join32, u64, (uint64_t)b->u32[i] << 32 | a->u32[i])
static LANEWISE(high8, u8, a->u16[i] >> 8)
static LANEWISE(high16, u16, a->u32[i] >> 16)
static LANEWISE(high32, u32, a->u64[i] >> 32)

static LANEWISE(f16_to_f64, f64, half_to_double(a->u16[i]))
static LANEWISE(f32_to_f64, f64, a->f32[i])
static LANEWISE(f64_to_f16, u16, double_to_half(X))
static LANEWISE(f64_to_f32, u32, result_bits32((float)X))
static LANEWISE(s32_to_f32, f32, (float)a->s32[i])
static LANEWISE(s64_to_f32, f32, (float)a->s64[i])
static LANEWISE(s32_to_f64, f64, a->s32[i])
static LANEWISE(s64_to_f64, f64, (double)a->s64[i])
/* Compilers convert unsigned values by a subtraction, which can turn 0 into -0 when rounding down. */
static LANEWISE(u64_to_f32, f32, a->u64[i] ? (float)a->u64[i] : 0)
static LANEWISE(u64_to_f64, f64, a->u64[i] ? (double)a->u64[i] : 0)

static LANEWISE(f64_to_s32, s32, X != X ? b->s32[i] : (int32_t)clamped(X, INT32_MIN, INT32_MAX))
static LANEWISE(f64_to_u32, u32, X != X ? b->u32[i] : (uint32_t)clamped(X, 0, UINT32_MAX))
static LANEWISE(f64_to_s64, s64, X != X ? b->s64[i] : X >= 0x1p63 ? INT64_MAX : X > -0x1p63 ? (int64_t)X : INT64_MIN)
static LANEWISE(f64_to_u64, u64, X != X ? b->u64[i] : X >= 0x1p64 ? UINT64_MAX : X > 0 ? (uint64_t)X : 0)

LANEWISE(whole_nearest, f64, nearbyint(X))
LANEWISE(whole_to_zero, f64, trunc(X))
LANEWISE(whole_down, f64, floor(X))
LANEWISE(whole_up, f64, ceil(X))
LANEWISE(saturate_float64, f64, clamped(X, 0, 1))

static Operation *const resizes[2][4][4] = {
    {{copy8, u8_to_16, u8_to_32, u8_to_64},
     {u16_to_8, copy16, u16_to_32, u16_to_64},
     {u32_to_8, u32_to_16, copy32, u32_to_64},
     {u64_to_8, u64_to_16, u64_to_32, copy64}},
    {{copy8, s8_to_16, s8_to_32, s8_to_64},
     {u16_to_8, copy16, s16_to_32, s16_to_64},
     {u32_to_8, u32_to_16, copy32, s32_to_64},
     {u64_to_8, u64_to_16, u64_to_32, copy64}}};
// clang-format on

Operation *resize_operation(Type from, int size) {
    return resizes[from.kind == 's'][__builtin_ctz(from.size)][__builtin_ctz((unsigned)size)];
}

Operation *copy_operation(int size) {
    return size ? resize_operation((Type){'u', (uint8_t)size}, size) : copy_predicate;
}

Operation *join_operation(int half_size) { return half_size == 1 ? join8 : half_size == 2 ? join16 : join32; }

Operation *high_half_operation(int half_size) {
    return half_size == 1 ? high8 : half_size == 2 ? high16 : high32;
}

Operation *widen_float_operation(int size) { return size == 2 ? f16_to_f64 : f32_to_f64; }

Operation *narrow_float_operation(int size) { return size == 2 ? f64_to_f16 : f64_to_f32; }

Operation *integer_to_float_operation(Type from, int size) {
    if (from.size == 4) return size == 4 ? s32_to_f32 : s32_to_f64;
    if (from.kind == 's') return size == 4 ? s64_to_f32 : s64_to_f64;
    return size == 4 ? u64_to_f32 : u64_to_f64;
}

Operation *float_to_integer_operation(Type to) {
    if (to.kind == 's') return to.size == 4 ? f64_to_s32 : f64_to_s64;
    return to.size == 4 ? f64_to_u32 : f64_to_u64;
}
