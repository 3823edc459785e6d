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

/* Products of float32 values, summed in a 128-bit integer, and so with no float64 operation. A finite float32
 * is its whole significand times 2^(place - 149), and a product's place is the sum of its factors'. */
struct ib_fast_products {
    static const int count_bits = 14, widest_shift = 63, headroom = 8;
    uint64_t low, high; /* two's complement */
    int lowest_place;   /* that of the last bit */
    uint32_t count;

    IB_INLINE int place_of(uint32_t size) { return (int)max(size >> 23, 1u) - 1; }

    /* Bounds on the places of a pack's products that are not 0. */
    struct span {
        int lowest, highest;
        bool is_finite;

        __device__ __forceinline__ span(ib_range a, ib_range b)
            : lowest(place_of(a.smallest) + place_of(b.smallest)),
              highest(place_of(a.largest) + place_of(b.largest)),
              is_finite(max(a.largest, b.largest) < ib_bits_f32(ib_inf_f32())) {}
    };

    __device__ __forceinline__ bool fits(span places) const {
        return places.is_finite && places.lowest >= lowest_place &&
               places.highest <= lowest_place + widest_shift && count < 1 << count_bits;
    }

    __device__ __forceinline__ void add(const float (&a)[IB_PACK], const float (&b)[IB_PACK]) {
        IB_EACH {
            const uint32_t x = ib_bits_f32(a[k]), y = ib_bits_f32(b[k]);
            const int x_place = place_of(x & 0x7fffffffu), y_place = place_of(y & 0x7fffffffu);
            const int32_t x_whole = (x & 0x7fffffffu) - (x_place << 23),
                          y_whole = (y & 0x7fffffffu) - (y_place << 23);
            const int64_t product = (int64_t)x_whole * ((int32_t)(x ^ y) < 0 ? -y_whole : y_whole);
            const uint32_t shift =
                (x_place + y_place - lowest_place) & widest_shift; /* any will do for a 0 */
            asm("add.cc.u64 %0, %0, %2; addc.u64 %1, %1, %3;"
                : "+l"(low), "+l"(high)
                : "l"((uint64_t)product << shift), "l"(product >> min(64 - shift, 63u)));
        }
        count += IB_PACK;
    }

    /* As three doubles of 43 bits or fewer. */
    __device__ __forceinline__ void contents(double (&parts)[3]) const {
        const uint64_t mask = (1ull << 43) - 1;
        const int64_t digits[] = {(int64_t)(low & mask), (int64_t)((low >> 43 | high << 21) & mask),
                                  (int64_t)high >> 22};
#pragma unroll
        for (int k = 0; k < 3; k++)
            parts[k] =
                (double)digits[k] * __hiloint2double((1023 - 2 * 149 + lowest_place + 43 * k) << 20, 0);
    }

    IB_INLINE ib_fast_products empty_for(span places) {
        return {0, 0, places.highest + headroom - widest_shift, 0};
    }
};
