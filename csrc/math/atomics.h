/* Updates that the items of a task may make to the same memory at once. None orders other accesses, and each
 * but a store returns the old value. A task must give the same result in whatever order they land. */
#ifndef IB_MATH_ATOMICS_H
#define IB_MATH_ATOMICS_H

#include "math/types.h"

#ifdef __CUDACC_RTC__
IB_INLINE int32_t ib_atomic_load_i32(const int32_t *at) { return *(const volatile int32_t *)at; }
IB_INLINE int64_t ib_atomic_load_i64(const int64_t *at) { return *(const volatile int64_t *)at; }
IB_INLINE void ib_atomic_store_i32(int32_t *at, int32_t x) { *(volatile int32_t *)at = x; }
IB_INLINE int32_t ib_atomic_add_i32(int32_t *at, int32_t x) { return atomicAdd(at, x); }
IB_INLINE int64_t ib_atomic_add_i64(int64_t *at, int64_t x) {
    return (int64_t)atomicAdd((uint64_t *)at, (uint64_t)x);
}
IB_INLINE int32_t ib_atomic_min_i32(int32_t *at, int32_t x) { return atomicMin(at, x); }
IB_INLINE int64_t ib_atomic_min_i64(int64_t *at, int64_t x) { return atomicMin(at, x); }
IB_INLINE int32_t ib_atomic_max_i32(int32_t *at, int32_t x) { return atomicMax(at, x); }
IB_INLINE int64_t ib_atomic_max_i64(int64_t *at, int64_t x) { return atomicMax(at, x); }
#else
/* Stores x unless the value there is already at least as good. */
#define IB_ATOMIC_EXTREME(name, type, is_better)                                                             \
    IB_INLINE type name(type *at, type x) {                                                                  \
        type old = __atomic_load_n(at, __ATOMIC_RELAXED);                                                    \
        while (x is_better old &&                                                                            \
               !__atomic_compare_exchange_n(at, &old, x, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {        \
        }                                                                                                    \
        return old;                                                                                          \
    }

IB_INLINE int32_t ib_atomic_load_i32(const int32_t *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
IB_INLINE int64_t ib_atomic_load_i64(const int64_t *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
IB_INLINE void ib_atomic_store_i32(int32_t *at, int32_t x) { __atomic_store_n(at, x, __ATOMIC_RELAXED); }
IB_INLINE int32_t ib_atomic_add_i32(int32_t *at, int32_t x) {
    return __atomic_fetch_add(at, x, __ATOMIC_RELAXED);
}
IB_INLINE int64_t ib_atomic_add_i64(int64_t *at, int64_t x) {
    return __atomic_fetch_add(at, x, __ATOMIC_RELAXED);
}
IB_ATOMIC_EXTREME(ib_atomic_min_i32, int32_t, <)
IB_ATOMIC_EXTREME(ib_atomic_min_i64, int64_t, <)
IB_ATOMIC_EXTREME(ib_atomic_max_i32, int32_t, >)
IB_ATOMIC_EXTREME(ib_atomic_max_i64, int64_t, >)
#endif

#endif
