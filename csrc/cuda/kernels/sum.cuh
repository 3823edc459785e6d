/* The reducer for exact sums. reduce.cu describes the interface. A thread adds packs to trays and empties
 * those into chains, all in registers. Its ledgers are in local memory, which ordinary data never touches. */
#include "cuda/kernels/team.cuh"
#include "cuda/kernels/trays.cuh"
#include "math/partial_sum.h"

#define IB_EACH_SUM _Pragma("unroll") for (int s = 0; s < IB_SUMS; s++)

struct ib_state {
    typedef IB_PASTE(ib_, IB_RESULT_TAG) result_type;
    typedef ib_ledger spill_area[IB_SUMS];
    struct record {
        int64_t count;
        ib_sum sums[IB_SUMS];
        ib_ledger ledgers[IB_SUMS]; /* limbs are written only where they are in use */
    };
    static const int record_bytes = IB_SUMS * IB_SUM_RECORD_BYTES;
    static_assert(sizeof(record) <= record_bytes, "a record must fit in the room that the host gives it");

    int64_t count;
    ib_sum sums[IB_MAX_SUMS];
    /* Those that a program leaves alone cost nothing. */
    ib_tray<float> narrow[IB_SUMS];
    ib_tray<double> wide[IB_SUMS], of_errors;
    ib_ledger *spills;
    bool spilled; /* until then the ledgers hold junk */

    __device__ ib_state(const ib_args &, spill_area &area)
        : count(0), sums{}, narrow{}, wide{}, of_errors{}, spills(area), spilled(false) {}

    __device__ __forceinline__ ib_ledger *ledgers() {
        if (!spilled) IB_EACH_SUM spills[s].load = 0;
        spilled = true;
        return spills;
    }

    __device__ __forceinline__ void add_value(ib_chain &chain, int s, double x) {
        const double remainder = ib_chain_add(&chain, x);
        if (ib_must_spill(remainder)) ib_ledger_add(ledgers() + s, remainder);
    }

    /* For the paths that seldom run: one copy of the code, and no array that a variable indexes. */
    template <int n, class T>
    __device__ __forceinline__ void add_each(ib_chain &chain, int s, T (&values)[n]) {
        IB_NO_UNROLL
        for (int done = 0; done < n; done++) {
            if (ib_bits_f64(values[0]) << 1) add_value(chain, s, values[0]);
#pragma unroll
            for (int k = 1; k < n; k++) values[k - 1] = values[k];
        }
    }

    __device__ __forceinline__ void add_chain(ib_chain &chain, int s, ib_chain other) {
        double parts[] = {other.hi, ib_chain_low_part(other)};
        if (ib_bits_f64(chain.hi) | ib_bits_f64(chain.lo))
            add_each(chain, s, parts);
        else
            chain = other;
    }

    template <class T> __device__ __forceinline__ void empty(const ib_tray<T> &tray, ib_chain &chain, int s) {
        if (tray.count) add_chain(chain, s, tray.contents());
    }

    template <class T>
    __device__ __forceinline__ void add_pack(ib_tray<T> &tray, ib_chain &chain, int s,
                                             const T (&pack)[IB_PACK], const ib_place &at) {
        T values[IB_PACK];
        ib_range range;
        IB_EACH range.widen(values[k] = k < at.count ? pack[k] : 0);
        if (!tray.fits(range)) {
            const ib_tray<T> fresh = ib_tray<T>::empty_for(range);
            if (!fresh.fits(range)) return add_each(chain, s, values);
            empty(tray, chain, s);
            tray = fresh;
        }
        tray.add(values, range);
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
        double products[IB_PACK];
        IB_EACH products[k] = (double)a[k] * b[k];
        add<s>(products, at);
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
            const ib_chain split = ib_split_product(a[k], b[k]);
            products[k] = split.hi, errors[k] = split.lo;
            if (ib_product_is_extreme(a[k], b[k])) ib_ledger_add_product(ledgers() + s, a[k], b[k]);
        }
        add<s>(products, at);
        add_errors(errors, at);
    }

    __device__ __forceinline__ void add_errors(const double (&pack)[IB_PACK], const ib_place &at) {
        add_pack(of_errors, sums[0].errors, 0, pack, at);
    }

    __device__ __forceinline__ void add_entries(int s, const double (&pack)[IB_PACK], const ib_place &at) {
        IB_EACH_THERE if (pack[k] != 0) ib_ledger_add_entry(ledgers() + s, pack[k]);
    }

    __device__ __forceinline__ void add_record(const char *address) {
        const record &other = *(const record *)address;
        count += other.count;
        if (IB_HAS_PRODUCTS) add_chain(sums[0].errors, 0, other.sums[0].errors);
        IB_EACH_SUM {
            add_chain(sums[s].values, s, other.sums[s].values);
            if (other.ledgers[s].load) ib_ledger_merge(ledgers() + s, other.ledgers + s);
        }
    }

    /* Each barrier here also keeps one gather's posts from overtaking the reads of the one before. */
    IB_INLINE void gather_count(const ib_team &team, int64_t &count) {
        if (__syncthreads_or(count != 0))
            team.gather(count, [](int64_t &ours, int64_t theirs) { ours += theirs; });
    }

    __device__ __forceinline__ void gather_chain(const ib_team &team, ib_chain &chain, int s) {
        __syncthreads();
        team.gather(chain, [this, s](ib_chain &ours, ib_chain theirs) { add_chain(ours, s, theirs); });
    }

    __device__ __forceinline__ void gather(const ib_team &team) {
        IB_EACH_SUM empty(narrow[s], sums[s].values, s), empty(wide[s], sums[s].values, s);
        empty(of_errors, sums[0].errors, 0);
        if (team.size == 1) return;
        if (IB_COUNTS) gather_count(team, count);
        if (IB_HAS_PRODUCTS) gather_chain(team, sums[0].errors, 0);
        IB_EACH_SUM gather_chain(team, sums[s].values, s);
        if (!__syncthreads_or(spilled)) return;
        IB_NO_UNROLL
        for (ib_ledger *ledger = ledgers(); ledger < spills + IB_SUMS; ledger++) {
            if (!__syncthreads_or(ledger->load != 0)) continue;
            ib_ledger_carry(ledger);
            ledger->load = IB_BLOCK;
            IB_NO_UNROLL
            for (int k = 0; k < IB_LIMBS; k++) gather_count(team, ledger->limb[k]);
        }
    }

    IB_RARE void copy_ledger(ib_ledger *to, const ib_ledger *from) {
        to->load = from->load;
        IB_NO_UNROLL
        for (int k = 0; k < IB_LIMBS && from->load; k++) to->limb[k] = from->limb[k];
    }

    __device__ __forceinline__ void write_record(char *address) const {
        record &own = *(record *)address;
        own.count = count;
        IB_EACH_SUM {
            own.sums[s] = sums[s];
            own.ledgers[s].load = 0;
            if (spilled) copy_ledger(own.ledgers + s, spills + s);
        }
    }

    __device__ __forceinline__ void write_result(char *output, const ib_launch &launch) {
#if IB_EXPORTS
        ib_sum_export((double *)output, launch.outputs, (int)launch.room, sums[0], ledgers());
#else
        const double n = IB_COUNTS ? count : launch.divisor;
        const ib_formula formula = {IB_SUMS,          IB_HAS_PRODUCTS,
                                    n != 1,           sizeof(result_type) < sizeof(double),
                                    launch.root != 0, launch.ddof};
        double result;
        if (ib_formula_quickly(&result, sums, n, formula) != 0 || spilled) {
            ib_sum copies[IB_SUMS]; /* so that the sums themselves need no address */
            IB_EACH_SUM copies[s] = sums[s];
            result = ib_formula_exactly(copies, ledgers(), n, formula);
        }
        if (IB_COUNTS && ib_formula_lacks_values(n, formula)) atomicOr(launch.faults, IB_KERNEL_TOO_FEW);
        *(result_type *)output = IB_PASTE(IB_PASTE(ib_, IB_RESULT_TAG), _from_f64)(result);
#endif
    }
};
