/* The reducer for exact sums. reduce.cu describes the interface. Each thread keeps its chains in registers,
 * and ledgers in local memory that ordinary data never touches. */
#include "cuda/kernels/team.cuh"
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
    ib_ledger *ledgers;

    __device__ ib_state(const ib_args &, spill_area &spills) : count(0), sums{}, ledgers(spills) {
        IB_EACH_SUM ledgers[s].load = 0;
    }

    /* Out of line, so that the paths that seldom run cost one copy of the code. */
    IB_RARE ib_chain plus(ib_chain chain, ib_ledger *ledger, double x) {
        ib_exact_add(&chain, ledger, x);
        return chain;
    }

    IB_INLINE void add_small(ib_chain &chain, ib_ledger *ledger, double x) {
        const double remainder = ib_chain_add_small(&chain, x);
        if (ib_must_spill(remainder)) ib_ledger_add(ledger, remainder);
    }

    IB_INLINE void add_chain(ib_chain &chain, ib_ledger *ledger, ib_chain other) {
        chain = plus(plus(chain, ledger, other.hi), ledger, ib_chain_low_part(other));
    }

    template <int s> __device__ __forceinline__ void add(const double (&pack)[IB_PACK], const ib_place &at) {
        IB_EACH ib_exact_add(&sums[s].values, ledgers + s, k < at.count ? pack[k] : 0);
    }

    /* A pack whose exponents are close adds up exactly in a plain double. That takes two float64
     * operations an element where the chain takes fourteen, which matters most on consumer cards. */
    template <int s> __device__ __forceinline__ void add(const float (&pack)[IB_PACK], const ib_place &at) {
        static_assert(IB_PACK <= 32, "the count of bits below");
        uint32_t largest = 0, smallest = ~0u;
        double sum = 0;
        IB_EACH {
            const uint32_t magnitude = ib_bits_f32(pack[k]) & 0x7fffffffu;
            largest = max(largest, magnitude);
            smallest = min(smallest, magnitude - 1);
            sum += k < at.count ? pack[k] : 0.0f;
        }
        if (ib_double_holds_f32_sum(largest, smallest, IB_PACK <= 8 ? 3 : 5) || !ib_isfinite_f64(sum)) {
            add_small(sums[s].values, ledgers + s, sum);
        } else {
            IB_EACH_THERE sums[s].values = plus(sums[s].values, ledgers + s, pack[k]);
        }
    }

    template <int s>
    __device__ __forceinline__ void add(const double (&a)[IB_PACK], const double (&b)[IB_PACK],
                                        const ib_place &at) {
        IB_EACH_THERE {
            const ib_chain product = ib_split_product(a[k], b[k]);
            add_small(sums[s].values, ledgers + s, product.hi);
            add_small(sums[s].errors, ledgers + s, product.lo);
            if (ib_product_is_extreme(a[k], b[k])) ib_ledger_add_product(ledgers + s, a[k], b[k]);
        }
    }

    __device__ __forceinline__ void add_errors(const double (&pack)[IB_PACK], const ib_place &at) {
        IB_EACH_THERE ib_exact_add(&sums[0].errors, ledgers, pack[k]);
    }

    __device__ __forceinline__ void add_entries(int s, const double (&pack)[IB_PACK], const ib_place &at) {
        IB_EACH_THERE if (pack[k] != 0) ib_ledger_add_entry(ledgers + s, pack[k]);
    }

    __device__ __forceinline__ void add_record(const char *address) {
        const record &other = *(const record *)address;
        count += other.count;
        if (IB_HAS_PRODUCTS) add_chain(sums[0].errors, ledgers, other.sums[0].errors);
        IB_EACH_SUM {
            add_chain(sums[s].values, ledgers + s, other.sums[s].values);
            if (other.ledgers[s].load) ib_ledger_merge(ledgers + s, other.ledgers + s);
        }
    }

    /* Each barrier here also keeps one gather's posts from overtaking the reads of the one before. */
    IB_INLINE void gather_count(const ib_team &team, int64_t &count) {
        if (__syncthreads_or(count != 0))
            team.gather(count, [](int64_t &ours, int64_t theirs) { ours += theirs; });
    }

    IB_INLINE void gather_chain(const ib_team &team, ib_chain &chain, ib_ledger *ledger) {
        __syncthreads();
        team.gather(chain, [ledger](ib_chain &ours, ib_chain theirs) { add_chain(ours, ledger, theirs); });
    }

    __device__ __forceinline__ void gather(const ib_team &team) {
        if (team.size == 1) return;
        if (IB_COUNTS) gather_count(team, count);
        if (IB_HAS_PRODUCTS) gather_chain(team, sums[0].errors, ledgers);
        IB_EACH_SUM gather_chain(team, sums[s].values, ledgers + s);
        IB_NO_UNROLL
        for (ib_ledger *ledger = ledgers; ledger < ledgers + IB_SUMS; ledger++) {
            if (!__syncthreads_or(ledger->load != 0)) continue;
            ib_ledger_carry(ledger);
            ledger->load = IB_BLOCK;
            IB_NO_UNROLL
            for (int k = 0; k < IB_LIMBS; k++) gather_count(team, ledger->limb[k]);
        }
    }

    __device__ __forceinline__ void write_record(char *address) const {
        record &own = *(record *)address;
        own.count = count;
        IB_EACH_SUM {
            own.sums[s] = sums[s];
            own.ledgers[s].load = ledgers[s].load;
            IB_NO_UNROLL
            for (int k = 0; k < IB_LIMBS && ledgers[s].load; k++) own.ledgers[s].limb[k] = ledgers[s].limb[k];
        }
    }

    __device__ __forceinline__ void write_result(char *output, const ib_launch &launch) {
#if IB_EXPORTS
        ib_sum_export((double *)output, launch.outputs, (int)launch.room, sums[0], ledgers);
#else
        const double n = IB_COUNTS ? count : launch.divisor;
        const ib_formula formula = {IB_SUMS,          IB_HAS_PRODUCTS,
                                    n != 1,           sizeof(result_type) < sizeof(double),
                                    launch.root != 0, launch.ddof};
        double result;
        bool exactly = ib_formula_quickly(&result, sums, n, formula) != 0;
        IB_EACH_SUM exactly |= ledgers[s].load != 0;
        if (exactly) {
            ib_sum copies[IB_SUMS]; /* so that the sums themselves need no address */
            IB_EACH_SUM copies[s] = sums[s];
            result = ib_formula_exactly(copies, ledgers, n, formula);
        }
        if (IB_COUNTS && ib_formula_lacks_values(n, formula)) atomicOr(launch.faults, IB_KERNEL_TOO_FEW);
        *(result_type *)output = IB_PASTE(IB_PASTE(ib_, IB_RESULT_TAG), _from_f64)(result);
#endif
    }
};
