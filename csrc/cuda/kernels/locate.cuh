/* The reducer of argmax and its relatives, which keeps the greatest key and its least index. reduce.cu
 * describes the interface. The rule is an argument, so one kernel serves every dtype of a width. */
#include "cuda/kernels/reduce.h"
#include "cuda/kernels/team.cuh"
#include "math/order/extreme_key.h"

template <class Part> struct ib_complex_key {
    Part real, imaginary;

    __device__ __forceinline__ bool operator>(const ib_complex_key &other) const {
        return (real > other.real) | ((real == other.real) & (imaginary > other.imaginary));
    }
};

#define IB_DEFINE_KEY(tag)                                                                                   \
    IB_INLINE ib_##tag ib_key(ib_##tag x, const ib_extreme_rule &rule) {                                     \
        return ib_extreme_key_##tag(x, rule);                                                                \
    }                                                                                                        \
    IB_INLINE int64_t ib_leading_key(ib_##tag key) { return key; }
IB_DEFINE_KEY(i8)
IB_DEFINE_KEY(i16)
IB_DEFINE_KEY(i32)
IB_DEFINE_KEY(i64)

IB_INLINE ib_complex_key<int32_t> ib_key(ib_c64 z, const ib_extreme_rule &rule) {
    const int32_t re = ib_bits_f32(z.re), im = ib_bits_f32(z.im);
    return {ib_part_key_i32(re, im, rule), ib_part_key_i32(im, re, rule)};
}

IB_INLINE ib_complex_key<int64_t> ib_key(ib_c128 z, const ib_extreme_rule &rule) {
    const int64_t re = ib_bits_f64(z.re), im = ib_bits_f64(z.im);
    return {ib_part_key_i64(re, im, rule), ib_part_key_i64(im, re, rule)};
}

template <class Part> IB_INLINE int64_t ib_leading_key(ib_complex_key<Part> key) { return key.real; }

struct ib_state {
    typedef IB_PASTE(ib_, IB_TERM_TAG) T;
    struct candidate {
        int64_t index; /* negative if there is none yet */
        decltype(ib_key(T(), ib_extreme_rule())) key;

        __device__ __forceinline__ void join(const candidate &other) {
            const bool loses = (other.key > key) | (!(key > other.key) & (other.index < index));
            if ((other.index >= 0) & (loses | (index < 0))) *this = other;
        }
    };
    typedef ib_single_attempt attempt;
    static const int record_bytes = IB_FOLD_RECORD_BYTES;
    static_assert(sizeof(candidate) <= record_bytes);
    const ib_args &args;
    ib_extreme_rule rule;
    candidate best = {-1};

    __device__ ib_state(const ib_args &args, attempt &) : args(args) {
        memcpy(&rule, args.scalar, sizeof rule);
    }

    /* Indices rise within a pack, and an element that does not exist repeats the first. So the pack's own
     * winner needs only a comparison of keys. */
    __device__ __forceinline__ void yield(const ib_place &, const T (&elements)[IB_PACK],
                                          const int64_t (&indices)[IB_PACK]) {
        candidate winner;
        IB_EACH {
            const candidate next = {indices[k], ib_key(elements[k], rule)};
            if (k == 0 || next.key > winner.key) winner = next;
        }
        best.join(winner);
    }

    __device__ __forceinline__ void add_record(const char *record) { best.join(*(const candidate *)record); }

    __device__ __forceinline__ void gather(const ib_team &team) {
        team.gather(best, [](candidate &ours, const candidate &theirs) { ours.join(theirs); });
    }

    __device__ __forceinline__ void write_record(char *record) const { *(candidate *)record = best; }

    __device__ __forceinline__ void write_result(char *output, const ib_launch &,
                                                 const ib_reduce_args &) const {
        *(int64_t *)output = best.index;
        if (ib_ignores_nan(rule) && ib_leading_key(best.key) == rule.nan_key)
            ib_raise(args, IB_FAULT_ALL_NAN, 0);
    }
};
