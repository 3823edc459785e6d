/* The reducer for exact sums. reduce.cu describes the interface. A thread adds packs to fast sums and empties
 * those into double-doubles, all in registers. It keeps a bound on what spills from the double-doubles, which
 * nearly always shows that the result cannot depend on it. Otherwise the team tries again, and spills into
 * superaccumulators. */
#include "cuda/kernels/reduce.h"
#include "cuda/kernels/team.cuh"

#include "cuda/kernels/sum_attempts.cuh"
#include "cuda/kernels/fast_sums.cuh"
#include "math/exact/partial_sum.h"

#define IB_EACH_SUM _Pragma("unroll") for (int s = 0; s < IB_SUMS; s++)

struct ib_state {
    typedef IB_PASTE(ib_, IB_RESULT_TAG) result_type;
    typedef ib_sum_attempt attempt;
    static const int record_bytes = IB_SUMS * IB_SUM_RECORD_BYTES;
    static_assert(sizeof(ib_sum_record) <= record_bytes, "a record must fit in the room that the host gives");

    int64_t count;
    ib_sum sums[IB_MAX_SUMS];
    /* Those that a program leaves alone cost nothing. */
    ib_fast_sum<float> narrow[IB_SUMS];
    ib_fast_sum<double> wide[IB_SUMS], of_errors;
    ib_fast_products narrow_products[IB_SUMS];
    double spilled[IB_SUMS]; /* the rounded sum of the magnitudes that the double-doubles lack */
    attempt &now;

    __device__ ib_state(const ib_args &, attempt &now)
        : count(0), sums{}, narrow{}, wide{}, of_errors{}, narrow_products{}, spilled{}, now(now) {}

    __device__ __forceinline__ bool has_spilled() const {
        uint64_t any = 0;
        IB_EACH_SUM any |= ib_bits_f64(spilled[s]);
        return any;
    }

    __device__ __forceinline__ void add_value(ib_double_double &dd, int s, double x) {
        const double remainder = ib_dd_add(&dd, x);
        if (!ib_must_spill(remainder)) return;
        spilled[s] += ib_magnitude_f64(remainder);
        if (now.superaccumulators) /* a call here would cost every thread eight registers */
            ib_limbs_add_bits(now.superaccumulators + s, ib_whole_significand(remainder),
                              ib_last_place(remainder), remainder < 0);
    }

    /* For the paths that seldom run: one copy of the code, and no array that a variable indexes. */
    template <int n, class T>
    __device__ __forceinline__ void add_each(ib_double_double &dd, int s, T (&values)[n]) {
        IB_NO_UNROLL
        for (int done = 0; done < n; done++) {
            if (ib_bits_f64(values[0]) << 1) add_value(dd, s, values[0]);
#pragma unroll
            for (int k = 1; k < n; k++) values[k - 1] = values[k];
        }
    }

    __device__ __forceinline__ void add_dd(ib_double_double &dd, int s, ib_double_double other) {
        double parts[] = {other.hi, ib_dd_low_part(other)};
        if (ib_bits_f64(dd.hi) | ib_bits_f64(dd.lo))
            add_each(dd, s, parts);
        else
            dd = other;
    }

    template <class T>
    __device__ __forceinline__ void empty(const ib_fast_sum<T> &fast, ib_double_double &dd, int s) {
        if (fast.count) add_dd(dd, s, fast.contents());
    }

    __device__ __forceinline__ void empty(const ib_fast_products &fast, ib_double_double &dd, int s) {
        if (!fast.count) return;
        double parts[3];
        fast.contents(parts);
        add_each(dd, s, parts);
    }

    template <class T>
    __device__ __forceinline__ void add_pack(ib_fast_sum<T> &fast, ib_double_double &dd, int s,
                                             const T (&pack)[IB_PACK], const ib_place &at) {
        T values[IB_PACK];
        ib_range range;
        IB_EACH range.widen(values[k] = k < at.count ? pack[k] : 0);
        if (!fast.fits(range)) {
            const ib_fast_sum<T> fresh = ib_fast_sum<T>::empty_for(range);
            if (!fresh.fits(range)) return add_each(dd, s, values);
            empty(fast, dd, s);
            fast = fresh;
        }
        fast.add(values, range);
    }

    template <int s> __device__ __forceinline__ void add(const float (&pack)[IB_PACK], const ib_place &at) {
        add_pack(narrow[s], sums[s].values, s, pack, at);
    }

    template <int s> __device__ __forceinline__ void add(const double (&pack)[IB_PACK], const ib_place &at) {
        add_pack(wide[s], sums[s].values, s, pack, at);
    }

    template <int s>
    __device__ __forceinline__ void add(const float (&a)[IB_PACK], const float (&b)[IB_PACK],
                                        const ib_place &at) {
        float x[IB_PACK], y[IB_PACK];
        ib_range of_x, of_y;
        IB_EACH of_x.widen(x[k] = k < at.count ? a[k] : 0), of_y.widen(y[k] = k < at.count ? b[k] : 0);
        const ib_fast_products::span places(of_x, of_y);
        ib_fast_products &fast = narrow_products[s];
        if (!fast.fits(places)) {
            const ib_fast_products fresh = ib_fast_products::empty_for(places);
            if (!fresh.fits(places)) {
                double products[IB_PACK];
                IB_EACH products[k] = (double)x[k] * y[k];
                return add_each(sums[s].values, s, products);
            }
            empty(fast, sums[s].values, s);
            fast = fresh;
        }
        fast.add(x, y);
    }

    /* Whether a * b is well inside the range, or is 0 because a factor is. */
    IB_INLINE bool is_ordinary(double product, double a, double b) {
        const uint32_t exponent = __double2hiint(product) >> 20 & 0x7ff, least = 1023 - 900,
                       most = 1023 + 959;
        return exponent ? exponent - least <= most - least : !(ib_bits_f64(a) << 1) || !(ib_bits_f64(b) << 1);
    }

    template <int s>
    __device__ __forceinline__ void add(const double (&a)[IB_PACK], const double (&b)[IB_PACK],
                                        const ib_place &at) {
        double products[IB_PACK], errors[IB_PACK];
        IB_EACH {
            products[k] = a[k] * b[k];
            errors[k] = ib_fma_f64(a[k], b[k], -products[k]);
            if (is_ordinary(products[k], a[k], b[k]) || k >= at.count) continue;
            const ib_double_double split = ib_split_product(a[k], b[k]);
            products[k] = split.hi, errors[k] = split.lo;
            if (!ib_product_is_extreme(a[k], b[k])) continue;
            spilled[s] += fmax(ib_magnitude_f64(a[k] * b[k]), 0x1p-900);
            if (now.superaccumulators) ib_superaccumulator_add_product(now.superaccumulators + s, a[k], b[k]);
        }
        add<s>(products, at);
        add_errors(errors, at);
    }

    __device__ __forceinline__ void add_errors(const double (&pack)[IB_PACK], const ib_place &at) {
        add_pack(of_errors, sums[0].errors, 0, pack, at);
    }

    __device__ __forceinline__ void add_entries(int s, const double (&pack)[IB_PACK], const ib_place &at) {
        IB_EACH_THERE if (pack[k] != 0) {
            spilled[s] = ib_inf_f64();
            if (now.superaccumulators) ib_superaccumulator_add_entry(now.superaccumulators + s, pack[k]);
        }
    }

    __device__ __forceinline__ void add_record(const char *address) {
        const ib_sum_record &other = *(const ib_sum_record *)address;
        count += other.count;
        if (IB_HAS_PRODUCTS) add_dd(sums[0].errors, 0, other.sums[0].errors);
        IB_EACH_SUM {
            add_dd(sums[s].values, s, other.sums[s].values);
            spilled[s] += other.spilled[s];
            if (now.superaccumulators && other.spilled[s] != 0)
                ib_superaccumulator_merge(now.superaccumulators + s, other.superaccumulators + s);
        }
    }

    /* Each barrier here also keeps one gather's posts from overtaking the reads of the one before. */
    template <class T> IB_INLINE void gather_total(const ib_team &team, T &total) {
        if (__syncthreads_or(total != 0)) team.gather(total, [](T &ours, T theirs) { ours += theirs; });
    }

    __device__ __forceinline__ void gather_dd(const ib_team &team, ib_double_double &dd, int s) {
        __syncthreads();
        team.gather(dd,
                    [this, s](ib_double_double &ours, ib_double_double theirs) { add_dd(ours, s, theirs); });
    }

    __device__ __forceinline__ void gather(const ib_team &team) {
        IB_EACH_SUM empty(narrow[s], sums[s].values, s), empty(wide[s], sums[s].values, s);
        IB_EACH_SUM empty(narrow_products[s], sums[s].values, s);
        empty(of_errors, sums[0].errors, 0);
        if (team.size == 1) return;
        if (IB_COUNTS) gather_total(team, count);
        if (IB_HAS_PRODUCTS) gather_dd(team, sums[0].errors, 0);
        IB_EACH_SUM gather_dd(team, sums[s].values, s);
        IB_EACH_SUM gather_total(team, spilled[s]);
    }

    __device__ __forceinline__ void write_record(char *address) {
        ib_sum_record &own = *(ib_sum_record *)address;
        own.count = count;
        IB_EACH_SUM own.sums[s] = sums[s], own.spilled[s] = spilled[s];
        now.failed = has_spilled() && !now.superaccumulators;
    }

    IB_INLINE result_type narrowed(double x) { return IB_PASTE(IB_PASTE(ib_, IB_RESULT_TAG), _from_f64)(x); }

    IB_INLINE uint64_t bits_of_result(double x) {
        const result_type result = narrowed(x);
        uint64_t bits = 0;
        memcpy(&bits, &result, sizeof result);
        return bits;
    }

    /* A bound on how far the spills can move the result, as a change to the first sum. */
    __device__ __forceinline__ double margin() const {
        double reach = spilled[0] + 0x1p-1000; /* since a product below may underflow */
#pragma unroll
        for (int s = 1; s < IB_SUMS; s++) {
            const double size = ib_magnitude_f64(sums[s].values.hi) + ib_magnitude_f64(sums[s].values.lo);
            reach += (2 * size + spilled[s]) * spilled[s];
        }
        return 2 * reach + 0x1p-50 * ib_magnitude_f64(sums[0].values.lo);
    }

    /* Returns whether the result is certain. It rises with the first sum, so after spills it is certain if
     * both ends of the margin give the same. */
    __device__ __forceinline__ bool round_without_superaccumulators(double &result, double n,
                                                                    ib_formula formula) {
        double upper_end = 0;
        if (has_spilled()) {
            const double either_way = margin();
            if (!(either_way < 0x1p900)) return false;
            upper_end = sums[0].values.lo + either_way;
            sums[0].values.lo -= either_way;
        }
        IB_NO_UNROLL
        for (bool is_upper = false;; is_upper = true) {
            double end;
            if (ib_formula_quickly(&end, sums, n, formula) != 0) return false;
            if (is_upper) return bits_of_result(end) == bits_of_result(result);
            result = end;
            if (!has_spilled()) return true;
            sums[0].values.lo = upper_end;
        }
    }

    __device__ __forceinline__ void write_result(char *output, const ib_launch &launch,
                                                 const ib_reduce_args &own) {
#if IB_EXPORTS
        ib_sum_export((double *)output, launch.lines, own.planes, sums[0], now.superaccumulators);
        now.failed = has_spilled() && !now.superaccumulators;
#else
        const double n = IB_COUNTS ? count : own.divisor;
        const ib_formula formula = {
            IB_SUMS, IB_HAS_PRODUCTS, n != 1, sizeof(result_type) < sizeof(double), own.root != 0, own.ddof};
        double result;
        if (now.superaccumulators) {
            ib_sum copies[IB_SUMS]; /* so that the sums themselves need no address */
            IB_EACH_SUM copies[s] = sums[s];
            result = ib_formula_exactly(copies, now.superaccumulators, n, formula);
        } else if (!round_without_superaccumulators(result, n, formula)) {
            now.failed = !ib_formula_is_trivial(&result, sums, n, formula);
        }
        if (IB_COUNTS && ib_formula_lacks_values(n, formula))
            atomicOr(launch.faults, (uint32_t)IB_FAULT_TOO_FEW);
        *(result_type *)output = narrowed(result);
#endif
    }
};
