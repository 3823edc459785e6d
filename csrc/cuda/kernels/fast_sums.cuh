/* A fast sum is a running sum that takes whole packs by plain additions, for as long as integer tests of
 * their exponents show that none can round. A float32 then costs two float64 operations and a float64 four,
 * where a double-double takes fourteen, which a consumer card cannot do at the speed of its memory.
 *
 * A pack that does not fit a fast sum that is `empty_for` it fits none. */
#include "math/exact/accumulator.h"

/* Of the upper words of the magnitudes. `smallest` is 1 less, which wraps for a zero and so leaves it out. */
struct ib_range {
    uint32_t largest = 0, smallest = ~0u;

    __device__ __forceinline__ void widen(uint32_t size) {
        largest = max(largest, size), smallest = min(smallest, size - 1);
    }
    __device__ __forceinline__ void widen(float x) { widen(ib_bits_f32(x) & 0x7fffffffu); }
    __device__ __forceinline__ void widen(double x) {
        widen((uint32_t)(__double2hiint(x) & 0x7fffffff) | min((uint32_t)__double2loint(x), 1u));
    }
};

template <class T> struct ib_fast_sum;

template <> struct ib_fast_sum<float> {
    double sum;
    ib_range held;
    uint32_t count;

    /* A sum that is not finite stays so, and is then right whatever rounds. */
    __device__ __forceinline__ bool fits(ib_range range) const {
        const uint32_t largest = max(held.largest, range.largest);
        return largest >= ib_bits_f32(ib_inf_f32()) ||
               ib_double_holds_f32_sum(largest, min(held.smallest, range.smallest),
                                       32 - __clz(count + IB_PACK - 1));
    }

    __device__ __forceinline__ void add(const float (&pack)[IB_PACK], ib_range range) {
        IB_EACH sum += pack[k];
        held = {max(held.largest, range.largest), min(held.smallest, range.smallest)};
        count += IB_PACK;
    }

    __device__ __forceinline__ ib_double_double contents() const { return {sum, 0}; }

    IB_INLINE ib_fast_sum empty_for(ib_range) { return {}; }
};

/* `upper` starts at an anchor so large that it stays in one binade, and takes what each value has down to
 * that binade's last place. `lower` takes the rest. Exponents here are biased, as in the bits. */
template <> struct ib_fast_sum<double> {
    static const int count_bits = 7, headroom = 6;
    static const int depth =
        53 - 2 * count_bits; /* a value further below the ceiling would round in `lower` */
    static const int highest_ceiling = 1023 + 960 - (count_bits + 2); /* see IB_DD_LIMIT */
    double upper, lower;
    int ceiling; /* every value's exponent is below it */
    uint32_t count;

    __device__ __forceinline__ double anchor() const {
        return __hiloint2double((ceiling + count_bits + 1) << 20 | 1 << 19, 0);
    }

    __device__ __forceinline__ bool fits(ib_range range) const {
        return (int)(range.largest >> 20) < ceiling && (int)(range.smallest >> 20) >= ceiling - depth &&
               count < 1 << count_bits;
    }

    __device__ __forceinline__ void add(const double (&pack)[IB_PACK], ib_range) {
        IB_EACH {
            const double before = upper;
            upper += pack[k];
            lower += pack[k] - (upper - before);
        }
        count += IB_PACK;
    }

    __device__ __forceinline__ ib_double_double contents() const {
        const double most = upper - anchor(), sum = most + lower;
        return {sum, ib_two_sum_error(most, lower, sum)};
    }

    IB_INLINE ib_fast_sum empty_for(ib_range range) {
        ib_fast_sum fast = {0, 0, min((int)(range.largest >> 20) + 1 + headroom, highest_ceiling), 0};
        fast.upper = fast.anchor();
        return fast;
    }
};
