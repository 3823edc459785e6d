/* The 14 element types, and NumPy's rules for mixing them. */
#ifndef IB_CORE_DTYPE_H
#define IB_CORE_DTYPE_H

#include "math/types.h"

/* Lists of types, as X macros. Each calls X(tag, tag of its real part, ...), in NumPy's order of
 * promotion. BITS is the types with bitwise ops, WIDTH every real float, and VALUE all but float16. */
/* clang-format off */
#define IB_EACH_BOOL(X, ...) X(b8, b8, __VA_ARGS__)
#define IB_EACH_INTEGER(X, ...) \
    X(i8, i8, __VA_ARGS__) X(u8, u8, __VA_ARGS__) X(i16, i16, __VA_ARGS__) X(u16, u16, __VA_ARGS__) \
    X(i32, i32, __VA_ARGS__) X(u32, u32, __VA_ARGS__) X(i64, i64, __VA_ARGS__) X(u64, u64, __VA_ARGS__)
#define IB_EACH_F64(X, ...) X(f64, f64, __VA_ARGS__)
#define IB_EACH_FLOAT(X, ...) X(f32, f32, __VA_ARGS__) X(f64, f64, __VA_ARGS__)
#define IB_EACH_COMPLEX(X, ...) X(c64, f32, __VA_ARGS__) X(c128, f64, __VA_ARGS__)
#define IB_EACH_BITS(X, ...) IB_EACH_BOOL(X, __VA_ARGS__) IB_EACH_INTEGER(X, __VA_ARGS__)
#define IB_EACH_DOUBLE(X, ...) X(f64, f64, __VA_ARGS__) X(c128, f64, __VA_ARGS__)
#define IB_EACH_WIDTH(X, ...) X(f16, f16, __VA_ARGS__) IB_EACH_FLOAT(X, __VA_ARGS__)
#define IB_EACH_ORDERED(X, ...) IB_EACH_INTEGER(X, __VA_ARGS__) IB_EACH_FLOAT(X, __VA_ARGS__)
#define IB_EACH_REAL(X, ...) IB_EACH_BOOL(X, __VA_ARGS__) IB_EACH_ORDERED(X, __VA_ARGS__)
#define IB_EACH_INEXACT(X, ...) IB_EACH_FLOAT(X, __VA_ARGS__) IB_EACH_COMPLEX(X, __VA_ARGS__)
#define IB_EACH_NUMBER(X, ...) IB_EACH_INTEGER(X, __VA_ARGS__) IB_EACH_INEXACT(X, __VA_ARGS__)
#define IB_EACH_VALUE(X, ...) IB_EACH_BOOL(X, __VA_ARGS__) IB_EACH_NUMBER(X, __VA_ARGS__)
#define IB_EACH_DTYPE(X, ...) \
    IB_EACH_BITS(X, __VA_ARGS__) X(f16, f16, __VA_ARGS__) IB_EACH_INEXACT(X, __VA_ARGS__)
/* clang-format on */

/* IB_b8, IB_i8, IB_u8, IB_i16, IB_u16, IB_i32, IB_u32, IB_i64, IB_u64, IB_f16, IB_f32, IB_f64, IB_c64 and
 * IB_c128. */
#define IB_DTYPE_ENUM(tag, ...) IB_##tag,
typedef enum { IB_EACH_DTYPE(IB_DTYPE_ENUM, ) IB_DTYPE_COUNT } ib_dtype;
#undef IB_DTYPE_ENUM

/* In the order in which a `same_kind` cast may go. */
typedef enum { IB_KIND_BOOL, IB_KIND_UNSIGNED, IB_KIND_SIGNED, IB_KIND_FLOAT, IB_KIND_COMPLEX } ib_kind;

typedef struct {
    const char *name; /* NumPy's */
    const char *tag;  /* the suffix of its scalar functions */
    ib_kind kind;
    int size;
    ib_dtype part; /* of a complex type, its real part; otherwise itself */
} ib_dtype_info;

extern const ib_dtype_info ib_dtypes[IB_DTYPE_COUNT];

static inline int ib_size_of(ib_dtype type) { return ib_dtypes[type].size; }
static inline ib_kind ib_kind_of(ib_dtype type) { return ib_dtypes[type].kind; }
static inline bool ib_is_inexact(ib_dtype type) { return ib_kind_of(type) >= IB_KIND_FLOAT; }
static inline bool ib_is_integer(ib_dtype type) { return type != IB_b8 && !ib_is_inexact(type); }

static inline bool ib_drops_imaginary(ib_dtype from, ib_dtype to) {
    return ib_kind_of(from) == IB_KIND_COMPLEX && ib_kind_of(to) != IB_KIND_COMPLEX && to != IB_b8;
}

/* The range of an integer type. */
static inline uint64_t ib_largest(ib_dtype type) {
    return UINT64_MAX >> (64 - 8 * ib_size_of(type) + (ib_kind_of(type) == IB_KIND_SIGNED));
}
static inline int64_t ib_smallest(ib_dtype type) {
    return ib_kind_of(type) == IB_KIND_SIGNED ? -(int64_t)ib_largest(type) - 1 : 0;
}

/* NumPy's can_cast with casting="safe", and promote_types. */
bool ib_casts_safely(ib_dtype from, ib_dtype to);
ib_dtype ib_promote(ib_dtype a, ib_dtype b);

/* NEP 50: the type of `strong` mixed with a Python int (`weak` is IB_i64), float or complex. */
ib_dtype ib_promote_weak(ib_dtype strong, ib_dtype weak);

/* `value` converted to `type`, whatever the thread's floating-point mode. */
ib_scalar ib_scalar_from_integer(ib_dtype type, int64_t value);
ib_scalar ib_scalar_from_complex(ib_dtype type, ib_c128 value);

#endif
