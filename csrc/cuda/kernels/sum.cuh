/* The reducer for exact sums. reduce.cu describes the interface. Each thread keeps a chain in registers,
 * and a ledger in local memory that ordinary data never touches. */
#include "cuda/kernels/team.cuh"
#include "math/exact_round.h"

struct ib_state {
    typedef IB_PASTE(ib_, IB_RESULT_TAG) result_type;
    typedef ib_ledger spill_area;
    struct record {
        ib_chain chain;
        ib_ledger ledger; /* its limbs are written only if it is in use */
    };
    static const int record_bytes = IB_SUM_RECORD_BYTES;
    static_assert(sizeof(record) <= record_bytes, "a record must fit in the room that the host gives it");

    ib_chain chain;
    ib_ledger &ledger;

    __device__ ib_state(const ib_args &, ib_ledger &spills) : chain{0, 0}, ledger(spills) { ledger.load = 0; }

    /* Out of line, so that the paths that seldom run cost one copy of the code. */
    IB_RARE ib_chain plus(ib_chain chain, ib_ledger *ledger, double x) {
        ib_exact_add(&chain, ledger, x);
        return chain;
    }

    __device__ __forceinline__ void add(const double (&pack)[IB_PACK], const ib_place &at) {
        IB_EACH ib_exact_add(&chain, &ledger, k < at.count ? pack[k] : 0);
    }

    /* A pack whose exponents are close adds up exactly in a plain double. That takes two float64
     * operations an element where the chain takes fourteen, which matters most on consumer cards. */
    __device__ __forceinline__ void add(const float (&pack)[IB_PACK], const ib_place &at) {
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
            const double remainder = ib_chain_add_small(&chain, sum);
            if (ib_must_spill(remainder)) ib_ledger_add(&ledger, remainder);
        } else {
            IB_EACH_THERE chain = plus(chain, &ledger, pack[k]);
        }
    }

    __device__ __forceinline__ void add_chain(ib_chain other) {
        chain = plus(plus(chain, &ledger, other.hi), &ledger, ib_chain_low_part(other));
    }

    __device__ __forceinline__ void add_record(const char *address) {
        const record &other = *(const record *)address;
        add_chain(other.chain);
        if (other.ledger.load) ib_ledger_merge(&ledger, &other.ledger);
    }

    __device__ __forceinline__ void gather(const ib_team &team) {
        team.gather(chain, [this](ib_chain &, ib_chain theirs) { add_chain(theirs); });
        if (team.size == 1 || !__syncthreads_or(ledger.load != 0)) return;
        ib_ledger_carry(&ledger);
        ledger.load = IB_BLOCK;
        IB_NO_UNROLL
        for (int k = 0; k < IB_LIMBS; k++) {
            int64_t limb = ledger.limb[k];
            /* This barrier also keeps one limb's posts from overtaking the reads of the one before. */
            if (!__syncthreads_or(limb != 0)) continue;
            team.gather(limb, [](int64_t &ours, int64_t theirs) { ours += theirs; });
            ledger.limb[k] = limb;
        }
    }

    __device__ __forceinline__ void write_record(char *address) const {
        record &own = *(record *)address;
        own.chain = chain;
        own.ledger.load = ledger.load;
        IB_NO_UNROLL
        for (int k = 0; k < IB_LIMBS && ledger.load; k++) own.ledger.limb[k] = ledger.limb[k];
    }

    __device__ __forceinline__ void write_result(char *output, const ib_launch &launch) {
        const double result =
            ib_exact_result(chain, &ledger, launch.divisor, sizeof(result_type) < sizeof(double));
        *(result_type *)output = IB_PASTE(IB_PASTE(ib_, IB_RESULT_TAG), _from_f64)(result);
    }
};
