/* What the lines, select and clip kernels share. The program leaves its value in an ib_state. */
#include "math/order/order_keys.h"
#include "math/order/request.h"

#define IB_INTEGERS ((IB_REQUEST & IB_OF_INTEGERS) != 0)

struct ib_state {
    ib_key bits[IB_PACK];
    double weight[IB_PACK];
    ib_key_bits step[IB_PACK];

    template <class T> __device__ __forceinline__ void take(const T (&value)[IB_PACK]) {
        memcpy(bits, value, sizeof bits);
        IB_EACH weight[k] = 1;
    }
    template <class T>
    __device__ __forceinline__ void take(const T (&value)[IB_PACK], const double (&weights)[IB_PACK]) {
        memcpy(bits, value, sizeof bits);
        IB_EACH weight[k] = weights[k];
    }
    template <class T, class Weight>
    __device__ __forceinline__ void take(const T (&value)[IB_PACK], const Weight (&weights)[IB_PACK],
                                         const T (&steps)[IB_PACK]) {
        if constexpr (IB_REQUEST & IB_WEIGHTED)
            take(value, weights);
        else
            take(value);
        memcpy(step, steps, sizeof step);
    }
    __device__ __forceinline__ ib_key key(int k) const { return ib_key_of_bits(bits[k], IB_INTEGERS); }
};

IB_INLINE ib_place ib_find_line(const ib_args &args, int64_t number) {
    ib_place line = ib_origin(args);
    ib_advance(line, args, 0, args.launch.kept, number);
    return line;
}

IB_INLINE int64_t ib_read_rank(const ib_line_rule &rule, const ib_place &line, int64_t number) {
    if (ib_asks_for(IB_REQUEST, IB_MEDIAN)) return 0;
    return *(const int64_t *)(line.address[IB_OPERANDS - 1] + number * rule.rank_stride);
}

IB_INLINE void ib_note_count(const ib_args &args, const ib_line_rule &rule, int64_t count) {
    if (count == 0 && rule.warns) atomicOr(args.launch.faults, (uint32_t)IB_FAULT_ALL_NAN);
}

IB_INLINE void ib_write_results(const ib_line_rule &rule, const ib_place &line, int64_t number,
                                const uint64_t (&results)[IB_STATISTIC_COUNT][1]) {
#define IB_WRITE(statistic, tag, operand)                                                                    \
    {                                                                                                        \
        char *const to = line.address[operand] + number * rule.result_stride;                                \
        if (sizeof(ib_##tag) == 8)                                                                           \
            *(uint64_t *)to = results[statistic][0];                                                         \
        else                                                                                                 \
            *(ib_##tag *)to = IB_CONVERT(f64, tag, ib_from_bits_f64(results[statistic][0]));                 \
    }
    IB_EACH_RESULT(IB_WRITE)
}
