/* Finds races and reads of unwritten bytes in shared memory.
 *
 * A clock ticks at every barrier and __syncwarp(). Each cell of memory remembers who last read it, wrote it
 * and updated it atomically, and when. Two accesses race unless they come from one thread, or their threads
 * have synchronised since the first; this holds whatever order the simulator happened to run them in. */
#include "engine/engine.h"
#include "engine/operations.h"

#include <string.h>

/* Accesses of one kind that are not ordered with each other. */
typedef struct {
    uint64_t time;
    uint32_t lanes;
    uint8_t warp;
    uint8_t other; /* 0, or 1 + a further warp that made such an access */
} Visit;

typedef enum { TOUCH_READ, TOUCH_WRITE, TOUCH_ATOMIC, TOUCH_KINDS } Touch;

typedef struct {
    Visit visits[TOUCH_KINDS];
} Cell;

typedef struct {
    const Warp *warp;
    const Instruction *in;
    uint32_t lanes;
    const uint64_t *offsets; /* for each lane, from `base` */
    size_t base;
} Access;

/* The clock never restarts, so what earlier blocks left in the cells needs no clearing. */
static uint64_t now = 1, block_began, barrier_passed;
static Cell *cells;
static size_t capacity, tracked_bytes;
static unsigned cell_shift; /* a cell covers four bytes until a launch makes a narrower access */

void races_begin_launch(size_t shared_bytes) {
    tracked_bytes = round_up(shared_bytes, 4);
    cell_shift = 2;
    if (tracked_bytes <= capacity) return;
    free(cells);
    capacity = tracked_bytes;
    cells = zeroed(capacity * sizeof *cells);
}

void races_begin_block(void) { block_began = barrier_passed = ++now; }

void races_barrier(void) { barrier_passed = ++now; }

void races_warp_sync(Warp *warp, uint32_t lanes) {
    now++;
    if (lanes == ALL_LANES) {
        warp->all_met = now;
        return;
    }
    FOR_EACH_LANE(lane, lanes) {
        for (int other = 0; other < WARP_SIZE; other++)
            if (lanes & lane_bit[other]) warp->met[lane][other] = now;
    }
}

static void split_cells(void) {
    for (size_t byte = tracked_bytes; byte-- > 1;) cells[byte] = cells[byte / 4];
    cell_shift = 0;
}

/* Returns the warp of a thread of `visit` with which this lane has not synchronised since, or -1. */
static inline int rival(const Visit *visit, const Warp *warp, uint32_t lane) {
    if (visit->time < barrier_passed) return -1;
    if (visit->warp != warp->index) return visit->warp;
    if (visit->other) return visit->other - 1;
    if (visit->time < warp->all_met) return -1;
    FOR_EACH_LANE(other, visit->lanes & ~lane_bit[lane]) {
        if (warp->met[lane][other] <= visit->time) return visit->warp;
    }
    return -1;
}

static inline void record(Visit *visit, const Warp *warp, uint32_t lane) {
    const uint8_t index = (uint8_t)warp->index;
    if (rival(visit, warp, lane) < 0)
        *visit = (Visit){now, lane_bit[lane], index, 0};
    else if (visit->warp == index)
        *visit = (Visit){now, visit->lanes | lane_bit[lane], index, visit->other};
    else
        *visit = (Visit){now, lane_bit[lane], index, (uint8_t)(visit->warp + 1)};
}

/* Whether this store leaves a cell's bytes as they are. Threads may all set one flag to the same value. */
static bool stores_same(const Access *access, uint32_t lane) {
    const Instruction *in = access->in;
    const uint64_t offset = access->offsets[lane];
    const size_t size = in->type.size;
    int previous =
        -1; /* the lane of this same instruction that last stored here, which memory lacks so far */
    FOR_EACH_LANE(other, access->lanes & (lane_bit[lane] - 1)) {
        if (access->offsets[other] == offset) previous = (int)other;
    }
    for (size_t k = 0; k < in->count; k++) {
        const uint8_t *values = (const uint8_t *)operand(access->warp, in->in[1 + k]);
        const uint8_t *before = previous >= 0 ? values + (size_t)previous * size
                                              : block.shared + access->base + offset + k * size;
        if (memcmp(before, values + lane * size, size) != 0) return false;
    }
    return true;
}

/* Whether a cell has an access since the last barrier that could conflict with one of this kind. */
static inline bool is_contended(const Cell *cell, Touch touch) {
    const uint64_t read = touch == TOUCH_READ ? 0 : cell->visits[TOUCH_READ].time;
    const uint64_t atomic = touch == TOUCH_ATOMIC ? 0 : cell->visits[TOUCH_ATOMIC].time;
    return larger(larger(read, atomic), cell->visits[TOUCH_WRITE].time) >= barrier_passed;
}

static void check_order(const Cell *cell, Touch touch, const Access *access, uint32_t lane) {
    static const char *const names[] = {"read", "write", "atomic"};
    for (Touch kind = 0; kind < TOUCH_KINDS; kind++) {
        if (kind == touch && kind != TOUCH_WRITE) continue;
        const int other = rival(&cell->visits[kind], access->warp, lane);
        if (other < 0 || (kind == touch && stores_same(access, lane))) continue;
        stop(access->warp, access->in, (int)lane, CUDA_ERROR_LAUNCH_FAILED,
             "shared-memory race: no barrier parts this %s from the %s by warp %d", names[touch], names[kind],
             other);
    }
}

/* Inlined once for each kind of touch, since this loop bounds the speed of kernels that use shared memory. */
static inline __attribute__((always_inline)) void touch_cells(const Access *access, Touch touch, bool reads) {
    const unsigned shift = cell_shift;
    const size_t count = (size_t)access->in->type.size * access->in->count >> shift;
    FOR_EACH_LANE(lane, access->lanes) {
        Cell *first = &cells[(access->base + access->offsets[lane]) >> shift];
        uint64_t written = 0;
        for (Cell *cell = first; cell < first + count; cell++) {
            if (is_contended(cell, touch)) check_order(cell, touch, access, lane);
            written =
                larger(written, larger(cell->visits[TOUCH_WRITE].time, cell->visits[TOUCH_ATOMIC].time));
            record(&cell->visits[touch], access->warp, lane);
        }
        /* One written byte is enough, since a wide load may take in a struct's padding. */
        if (reads && written < block_began)
            stop(access->warp, access->in, (int)lane, CUDA_ERROR_LAUNCH_FAILED,
                 "read of uninitialised shared memory");
    }
}

void touch_shared(const Warp *warp, const Instruction *in, uint32_t lanes, const uint64_t *offsets,
                  size_t base) {
    const Access access = {warp, in, lanes, offsets, base};
    if (in->type.size * in->count < 4 && cell_shift) split_cells();
    if (in->kind == KIND_ATOMIC)
        touch_cells(&access, TOUCH_ATOMIC, in->mode != MERGE_EXCHANGE);
    else if (in->mode == ACCESS_RELAXED)
        touch_cells(&access, TOUCH_ATOMIC, in->kind == KIND_LOAD);
    else if (in->kind == KIND_LOAD)
        touch_cells(&access, TOUCH_READ, true);
    else
        touch_cells(&access, TOUCH_WRITE, false);
}
