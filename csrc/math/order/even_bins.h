/* Finds a float's bin with no search, where the edges are about evenly spaced: it computes the number of the
 * nearest edge, and compares with that one edge.
 *
 * The computed number never falls as the value rises. So if each edge gives its own number, any value gives
 * that of one of its bin's two edges, and the bin is exact. The caller checks that first, with ib_edge_fits.
 */
#ifndef IB_MATH_ORDER_EVEN_BINS_H
#define IB_MATH_ORDER_EVEN_BINS_H

#include "math/order/sorting_jobs.h"

#define IB_MOST_EVEN_BINS (1 << 24) /* a float32 holds every number up to here */

/* Whether the edges are worth checking, for one who will then look up this many elements. */
IB_INLINE bool ib_may_have_even_bins(const ib_search_job *job, int64_t elements) {
    return job->sorted && job->rule.infinity && job->size >= 4 && job->length <= IB_MOST_EVEN_BINS &&
           job->length <= 4 * elements;
}

#define IB_DEFINE_EVEN_BINS(tag)                                                                             \
    typedef struct {                                                                                         \
        const ib_##tag *edges;                                                                               \
        ib_##tag first, last;                                                                                \
        float bins, scale;                                                                                   \
    } ib_even_bins_##tag;                                                                                    \
                                                                                                             \
    IB_INLINE ib_even_bins_##tag ib_even_bins_of_##tag(const void *table, int64_t bins) {                    \
        const ib_##tag *edges = (const ib_##tag *)table;                                                     \
        const ib_even_bins_##tag even = {edges, edges[0], edges[bins], (float)bins,                          \
                                         (float)bins / (float)(edges[bins] - edges[0])};                     \
        return even;                                                                                         \
    }                                                                                                        \
                                                                                                             \
    /* A NaN gives 0. */                                                                                     \
    IB_INLINE int32_t ib_nearest_edge_##tag(ib_even_bins_##tag even, ib_##tag x) {                           \
        const float place = (float)(x - even.first) * even.scale + 0.5f, raised = place > 0 ? place : 0;     \
        return (int32_t)(raised < even.bins ? raised : even.bins);                                           \
    }                                                                                                        \
                                                                                                             \
    IB_INLINE bool ib_edge_fits_##tag(ib_even_bins_##tag even, int32_t number) {                             \
        return ib_nearest_edge_##tag(even, even.edges[number]) == number;                                    \
    }                                                                                                        \
                                                                                                             \
    /* The last bin holds both of its edges. A value in no bin gives -1, or the number of bins. */           \
    IB_INLINE int32_t ib_even_bin_##tag(ib_even_bins_##tag even, ib_##tag x) {                               \
        const int32_t nearest = ib_nearest_edge_##tag(even, x);                                              \
        return nearest - !(x >= even.edges[nearest]) - (x == even.last);                                     \
    }
IB_DEFINE_EVEN_BINS(f32)
IB_DEFINE_EVEN_BINS(f64)
#undef IB_DEFINE_EVEN_BINS

#endif
