/* Passes over lines that are too long to be sorted, for the select and clip primitives.
 * A team is the threads that share a line: all of them, or one if there are lines enough. */
#ifndef IB_CPU_PRIMITIVES_LONG_LINES_H
#define IB_CPU_PRIMITIVES_LONG_LINES_H

#include <stdatomic.h>

#include "cpu/primitives/statistics.h"

#define IB_LINE_HELD_WHOLE 65536                       /* the longest line whose keys all fit the room */
#define IB_MOST_VALUES (IB_TILE_BYTES / sizeof(float)) /* in a tile */

typedef struct {
    const ib_plan *plan;
    ib_tiling tiling;
    unsigned request;
    int first_sink, key_size, team_size;
    int64_t lines, length, tiles;
    int64_t room; /* for the keys that a team collects in one pass */
    atomic_llong next_line;
} ib_long_lines;

typedef struct {
    ib_long_lines *job;
    ib_interpreter *interpreters; /* one for each member */
    ib_tile line;
} ib_team;

/* Has each team call `work`, which returns false if memory runs out. So does this. */
bool ib_run_teams(const ib_plan *plan, unsigned *faults, bool (*work)(ib_team *team));

/* Moves the team to a line that no other has taken. Returns false if there is none, or after Ctrl-C. */
bool ib_team_take_line(ib_team *team);

/* Is given the program's values for one tile. */
typedef void ib_tile_visitor(void *context, int member, const void *values, int64_t n);

/* Shares all the line's tiles out to the members. It ends early once ib_interrupted. */
void ib_team_pass(const ib_team *team, ib_tile_visitor *visit, void *context);

/* Shows member 0 short runs from all over a line that is not held whole. Their values fit the room.
 * Returns the number of runs. */
int64_t ib_team_sample(const ib_team *team, ib_tile_visitor *visit, void *context);

/* Keys that the members collect together. */
typedef struct {
    char *keys;
    int key_size;
    int64_t room;
    atomic_llong count; /* which includes those that did not fit */
} ib_key_buffer;

/* Returns how many of the n keys fit. */
static inline int64_t ib_key_buffer_append(ib_key_buffer *buffer, const void *keys, int64_t n) {
    const int64_t start = atomic_fetch_add(&buffer->count, n),
                  fit = ib_max(ib_min(n, buffer->room - start), 0);
    if (fit > 0) memcpy(buffer->keys + start * buffer->key_size, keys, (size_t)(fit * buffer->key_size));
    return fit;
}

#endif
