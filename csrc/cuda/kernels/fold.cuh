/* The reducer for an op that gives the same bits in any order. reduce.cu describes the interface. */
#include "cuda/kernels/reduce.h"
#include "cuda/kernels/team.cuh"

#define IB_CONVERT_TAGS(from, to, x) IB_CONVERT(from, to, x)

struct ib_state {
    typedef IB_PASTE(ib_, IB_FOLD_TAG) T;
    typedef ib_single_attempt attempt;
    static const int record_bytes = IB_FOLD_RECORD_BYTES;
    T value;

    __device__ ib_state(const ib_args &args, attempt &) : value(ib_read_scalar<T>(args, IB_FOLD_IDENTITY)) {}

    __device__ __forceinline__ void add(const IB_PASTE(ib_, IB_TERM_TAG) (&pack)[IB_PACK],
                                        const ib_place &at) {
        IB_EACH_THERE value = IB_FOLD_OP(value, IB_CONVERT_TAGS(IB_TERM_TAG, IB_FOLD_TAG, pack[k]));
    }

    __device__ __forceinline__ void add_record(const char *record) {
        value = IB_FOLD_OP(value, *(const T *)record);
    }

    __device__ __forceinline__ void gather(const ib_team &team) {
        team.gather(value, [](T &ours, T theirs) { ours = IB_FOLD_OP(ours, theirs); });
    }

    __device__ __forceinline__ void write_record(char *record) const { *(T *)record = value; }

    __device__ __forceinline__ void write_result(char *output, const ib_launch &,
                                                 const ib_reduce_args &) const {
        *(IB_PASTE(ib_, IB_RESULT_TAG) *)output = IB_CONVERT_TAGS(IB_FOLD_TAG, IB_RESULT_TAG, value);
    }
};
