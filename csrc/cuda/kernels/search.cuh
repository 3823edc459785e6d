/* Looks up a pack of elements that lie IB_BLOCK apart, so that a warp's loads coalesce. They take each step
 * together, which keeps several probes in flight. The steps are those of math/order/sort_key.h. */
#include "cuda/kernels/search.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_key;
#define IB_EACH _Pragma("unroll") for (int k = 0; k < IB_SEARCH_PACK; k++)

IB_INLINE ib_key ib_key_of(ib_key bits, const ib_search_job &job) {
    return IB_PASTE(ib_sort_key_, IB_RESULT_TAG)(bits, job.rule);
}

IB_INLINE ib_key ib_sorted_key(const ib_search_job &job, int64_t place) {
    return ib_key_of(((const ib_key *)job.sorted)[place], job);
}

IB_INLINE void ib_load_pack(ib_key (&x)[IB_SEARCH_PACK], const ib_search_job &job, int64_t first) {
    IB_EACH x[k] = first + k * IB_BLOCK < job.count ? ((const ib_key *)job.x)[first + k * IB_BLOCK] : 0;
}

IB_INLINE void ib_look_up(int64_t (&places)[IB_SEARCH_PACK], const ib_key (&x)[IB_SEARCH_PACK],
                          const ib_search_job &job) {
    const int64_t gap = ib_search_gap(job.length);
    ib_key keys[IB_SEARCH_PACK];
    int passed[IB_SEARCH_PACK] = {};
    IB_EACH keys[k] = ib_key_of(x[k], job);
    IB_NO_UNROLL
    for (int64_t end = gap; end <= job.length; end += gap) {
        const ib_key pivot = ib_sorted_key(job, end - 1);
        IB_EACH passed[k] += job.after_ties ? pivot <= keys[k] : pivot < keys[k];
    }
    IB_EACH places[k] = passed[k] * gap;
    for (int64_t half = gap / 2; half > 0; half /= 2) {
        IB_EACH {
            const int64_t end = places[k] + half < job.length ? places[k] + half : job.length;
            const ib_key probe = ib_sorted_key(job, end - 1);
            if (job.after_ties ? probe <= keys[k] : probe < keys[k]) places[k] = end;
        }
    }
}
