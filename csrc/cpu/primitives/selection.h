/* Finds the keys of given ranks in a long line, after Floyd and Rivest: a sample brackets the rank, one pass
 * collects the keys inside the bracket, and a quickselect ends it. A bad bracket costs only time.
 *
 * That pass is a survey. It counts the keys up to each end of the bracket, and collects those strictly
 * between, since whole-number data has a great many keys that equal an end. If they do not fit, their
 * histogram gives the bracket for another survey. */
#ifndef IB_CPU_PRIMITIVES_SELECTION_H
#define IB_CPU_PRIMITIVES_SELECTION_H

#include "cpu/primitives/long_lines.h"

typedef struct ib_surveyor ib_surveyor;

/* Puts the float64 distance from the centre in place of each value whose key is in the range, and NaN in
 * place of the others. */
typedef struct {
    ib_key_range range;
    double centre;
} ib_distances;

typedef struct {
    const ib_team *team;
    const ib_order_loops *loops;
    const ib_distances *distances; /* or NULL, to rank the values themselves */
    ib_surveyor *surveyors;        /* one for each member */
    /* Of the last survey. */
    ib_key_range bracket;
    ib_key_counts counts;
    ib_key_buffer inside;
} ib_selection;

/* Returns false if memory runs out. Either way, ib_selection_stop must follow. */
bool ib_selection_start(ib_selection *selection, const ib_team *team, const ib_distances *distances);
void ib_selection_stop(ib_selection *selection);

/* Surveys the team's line around a rank, or around its median if that is NULL. */
void ib_selection_survey(ib_selection *selection, const int64_t *rank);

/* Whether the ranks lie within the last survey's bracket. */
static inline bool ib_selection_brackets(const ib_selection *selection, ib_rank_pair ranks) {
    return ranks.lower >= selection->counts.below && ranks.upper < selection->counts.through_high;
}

/* The keys of two ranks. It goes on from the last survey, with more of them if it must. */
ib_key_range ib_selection_find(ib_selection *selection, ib_rank_pair ranks);

/* The keys of two ranks among all those in a buffer, which it reorders. */
ib_key_range ib_quickselect(ib_key_buffer *buffer, ib_rank_pair ranks);

#endif
