/* Sorts each line, and then runs a function of csrc/math/order on it. IB_VARIANT is the padded length, which
 * says whether the keys are in registers or in memory. The file for each defines a batch of one line, and
 * ib_sort_and_finish. */
#include "cuda/kernels/lines.h"

#include "cuda/kernels/block_superaccumulators.cuh"
#include "math/order/key_network.h"

#define IB_LENGTH IB_VARIANT
/* Such a kernel has registers to spare, and is held to as many as let two blocks run at once. */
#define IB_IS_LIGHT (IB_LENGTH <= 16 && IB_KEY_BITS == 32 && !(IB_REQUEST & (IB_WEIGHTED | 1 << IB_KEPT_SUM)))
#define IB_WIDTH 1
#define IB_EACH_LANE for (int w = 0; w < 1; w++)

IB_INLINE ib_state ib_read_element(const ib_args &args, const ib_place &line, int k) {
    ib_state state = {};
    ib_program(args, ib_find_pack(line, args, args.launch.kept, k), state);
    return state;
}

/* A forward search's limits follow the argument of a line in registers, so that they need no upload. */
struct ib_lines_args_and_limits : ib_lines_args {
    static const bool has_limits = IB_REQUEST & IB_SEARCHES && IB_LENGTH <= IB_LINE_IN_REGISTERS;
    ib_search_limits limits[has_limits ? IB_LENGTH : 1];
};

struct ib_attempt {
    ib_superaccumulator *superaccumulators; /* two, or NULL */
    bool failed;                            /* for want of them */
};

struct ib_batch;
/* The whole block must call it. */
IB_INLINE void ib_finish(ib_batch &batch, bool has_line);

#if IB_LENGTH <= IB_LINE_IN_REGISTERS
#include "cuda/kernels/line_in_registers.cuh"
#else
#include "cuda/kernels/line_in_memory.cuh"
#endif

IB_INLINE ib_superaccumulator *ib_ask_for_superaccumulators(const ib_batch *batch) {
    batch->attempt.failed = !batch->attempt.superaccumulators;
    return batch->attempt.superaccumulators;
}

IB_INLINE double ib_of_member(const ib_batch *, double x, int member) { return __shfl_sync(~0u, x, member); }

#include "math/order/sorted_clipping.h"

#include "cuda/kernels/std_estimate.cuh"

/* The first attempt has no superaccumulators. Lines that turn out to need them take turns with the block's.
 */
IB_INLINE void ib_clip_in_turns(ib_batch &batch, bool has_line) {
    const auto &own = (const ib_lines_args_and_limits &)batch.own;
    const ib_search_limits *limits = own.has_limits ? own.limits : own.rule.limits;
    ib_attempt &attempt = batch.attempt = {};
    ib_result_row results[IB_STATISTIC_COUNT];
    IB_NO_UNROLL
    for (bool is_on = has_line;; is_on = attempt.superaccumulators != nullptr) {
        if (is_on) {
            attempt.failed = false;
            ib_lines_clip(&batch, &own.rule, limits, IB_REQUEST, results);
        }
        has_line &= ib_disband_team(batch), attempt.failed &= has_line;
        if (!__syncthreads_or(attempt.failed)) break;
        attempt.superaccumulators = ib_block_superaccumulators(ib_take_number(attempt.failed), 2);
    }
    if (has_line) ib_write_results(own.rule, batch.line, 0, results);
}

IB_INLINE void ib_finish(ib_batch &batch, bool has_line) {
    if (ib_asks_to_clip(IB_REQUEST)) return ib_clip_in_turns(batch, has_line);
    if (!has_line) return;
    const ib_lines_args &own = batch.own;
    ib_result_row results[IB_STATISTIC_COUNT];
    int count;
    ib_lines_count(&batch, IB_REQUEST, &count);
    ib_note_count(batch.args, own.rule, count);
    const int64_t ranks = ib_asks_for(IB_REQUEST, IB_MEDIAN) ? 1 : own.rule.ranks;
    IB_NO_UNROLL
    for (int64_t number = 0; number < ranks; number++) {
        const int64_t rank = ib_read_rank(own.rule, batch.line, number);
        ib_lines_order(&batch, &own.rule, IB_REQUEST, &count, &rank, results);
        ib_write_results(own.rule, batch.line, number, results);
    }
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK, IB_IS_LIGHT ? 2 : 1)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_lines_args_and_limits own) {
    ib_sort_and_finish(args, own);
}
