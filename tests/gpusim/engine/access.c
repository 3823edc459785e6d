/* Loads, stores and atomics. Lanes that fall in one allocation or variable are checked and moved together. */
#include "driver/memory.h"
#include "engine/engine.h"
#include "engine/operations.h"

#include <inttypes.h>
#include <string.h>

/* The lanes of an access that lie in one allocation or variable. */
typedef struct {
    uint32_t lanes;
    uint64_t offsets[WARP_SIZE];
    uint64_t step; /* 0 if all lanes have one offset, the access's width if they are contiguous */
    bool regular;  /* whether `step` holds */
    Space space;
    uint8_t *data;
    size_t lane_stride; /* for memory that each thread owns */
    Allocation *allocation;
    const Variable *variable;
} Region;

static size_t width_of(const Instruction *in) { return (size_t)in->type.size * in->count; }

static void enter_variable(Region *region, const Warp *warp, const Variable *variable) {
    const Launch *launch = block.launch;
    region->variable = variable;
    region->space = variable->space;
    region->lane_stride = 0;
    if (variable->space == SPACE_SHARED) {
        region->data = block.shared + (variable->dynamic ? launch->program->shared_bytes : variable->offset);
    } else if (variable->space == SPACE_PARAM) {
        region->data = launch->parameters + variable->offset;
    } else if (variable->space == SPACE_CONST) {
        region->data = variable->data;
    } else {
        region->data = warp->local + variable->offset;
        region->lane_stride = launch->program->frame_bytes;
    }
}

static bool reaches(Space instruction, Space variable) {
    if (instruction == SPACE_GENERIC || instruction == variable) return true;
    return variable == SPACE_ARGUMENT && (instruction == SPACE_PARAM || instruction == SPACE_LOCAL);
}

/* Resolves the address of one lane. Returns its base address and stores its size. */
static uint64_t find_variable(Region *region, const Warp *warp, const Instruction *in, int lane,
                              uint64_t address, uint64_t *size) {
    const Program *program = block.launch->program;
    const uint32_t window = ((uint32_t)address >> WINDOW_BITS) - 1;
    if (window >= program->window_count || !reaches(in->space, program->windows[window]->space))
        stop(warp, in, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: no variable of this space is at %#x",
             (uint32_t)address);
    const Variable *variable = program->windows[window];
    const uint64_t base = variable->address | WINDOW_TAG;
    *size = variable->dynamic ? block.launch->dynamic_shared : variable->size;
    if (*size < width_of(in) || address - base > *size - width_of(in))
        stop(warp, in, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
             "out of bounds: %zu bytes at offset %" PRId64 " of %s, which has %" PRIu64, width_of(in),
             (int64_t)(address - base), variable->name, *size);
    if (in->kind != KIND_LOAD && (variable->space == SPACE_CONST || variable->space == SPACE_PARAM))
        stop(warp, in, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "write to %s, which is read-only", variable->name);
    enter_variable(region, warp, variable);
    return base;
}

static uint64_t find_allocation(Region *region, const Warp *warp, const Instruction *in, int lane,
                                uint64_t address, uint64_t *size) {
    const char *problem = memory_check_work(address, width_of(in), block.launch->device, &region->allocation);
    if (problem) stop(warp, in, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "%s", problem);
    region->space = SPACE_GLOBAL;
    region->data = region->allocation->data;
    region->lane_stride = 0;
    *size = region->allocation->size;
    return region->allocation->base;
}

static void find_addresses(const Warp *warp, const Instruction *in, uint64_t *restrict addresses) {
    const uint64_t *registers = operand(warp, in->in[0])->u64, offset = (uint64_t)in->offset;
    const bool narrow = in->space > SPACE_GLOBAL;
    const uint64_t kept = narrow ? UINT32_MAX : UINT64_MAX, tag = narrow ? WINDOW_TAG : 0;
    for (int i = 0; i < WARP_SIZE; i++) addresses[i] = ((registers[i] + offset) & kept) | tag;
}

/* Finds the region of the first of `lanes`, with all the others that lie inside it. */
static void locate(Region *restrict region, const Warp *warp, const Instruction *in,
                   const uint64_t *restrict addresses, uint32_t lanes) {
    const int lane = first_lane(lanes);
    const uint64_t address = addresses[lane], width = width_of(in);
    uint64_t size;
    const uint64_t base = in->space != SPACE_GLOBAL && address >> 32 == WINDOW_TAG >> 32
                              ? find_variable(region, warp, in, lane, address, &size)
                              : find_allocation(region, warp, in, lane, address, &size);
    const uint64_t step = addresses[1] == addresses[0] ? 0 : width, last = size - width;
    uint64_t irregular = 0, expected = addresses[0];
    for (int i = 0; i < WARP_SIZE; i++, expected += step) {
        region->offsets[i] = addresses[i] - base;
        irregular |= addresses[i] ^ expected;
    }
    region->step = step;
    region->regular = lanes == ALL_LANES && !irregular && region->offsets[WARP_SIZE - 1] <= last;
    region->lanes = lanes;
    if (region->regular && !(address & (width - 1))) return;

    uint32_t inside = 0, misaligned = 0;
    for (int i = 0; i < WARP_SIZE; i++) {
        inside |= lane_bit[i] & -(uint32_t)(region->offsets[i] <= last);
        misaligned |= lane_bit[i] & -(uint32_t)((addresses[i] & (width - 1)) != 0);
    }
    region->lanes &= inside;
    misaligned &= region->lanes;
    if (misaligned)
        stop(warp, in, first_lane(misaligned), CUDA_ERROR_MISALIGNED_ADDRESS,
             "misaligned address: %" PRIu64 " bytes at %#" PRIx64, width, addresses[first_lane(misaligned)]);
}

/* An aligned access lies within one shadow word. */
static inline uint32_t shadow_bits(uint64_t offset, size_t width) {
    return (uint32_t)low_bits((unsigned)width) << offset % 32;
}

static void check_global(const Region *region, const Warp *warp, const Instruction *in) {
    Allocation *a = region->allocation;
    const size_t width = width_of(in);
    if (a->written_prefix == a->size) return;
    if (region->regular && is_written(a, region->offsets[0], region->step * (WARP_SIZE - 1) + width)) return;
    FOR_EACH_LANE(lane, region->lanes) {
        const uint64_t offset = region->offsets[lane];
        if (!(~a->written[offset / 32] & shadow_bits(offset, width)) || is_written(a, offset, width))
            continue;
        stop(warp, in, (int)lane, CUDA_ERROR_LAUNCH_FAILED,
             "read of uninitialised global memory: %zu bytes at offset %" PRIu64
             " of an allocation of %" PRIu64,
             width, offset, a->size);
    }
}

static void mark_global(const Region *region, size_t width) {
    Allocation *a = region->allocation;
    if (a->written_prefix == a->size) return;
    if (region->regular) {
        mark_written(a, region->offsets[0], region->step * (WARP_SIZE - 1) + width);
        return;
    }
    FOR_EACH_LANE(lane, region->lanes) {
        a->written[region->offsets[lane] / 32] |= shadow_bits(region->offsets[lane], width);
    }
}

static void touch_local(const Region *region, const Warp *warp, const Instruction *in) {
    const size_t width = width_of(in), base = region->variable->offset;
    const bool stores = in->kind == KIND_STORE;
    FOR_EACH_LANE(lane, region->lanes) {
        const uint64_t offset = base + region->offsets[lane];
        uint32_t *word = &warp->local_written[offset / 32 * WARP_SIZE + lane];
        if (stores) *word |= shadow_bits(offset, width);
        /* One written byte is enough, since a wide load may take in a struct's padding. */
        if (!(*word & shadow_bits(offset, width)))
            stop(warp, in, (int)lane, CUDA_ERROR_LAUNCH_FAILED, "read of uninitialised local memory");
    }
}

/* The 32-byte sectors that a warp's access touches. Allocations start on a sector. */
static size_t count_sectors(const Region *region, size_t width) {
    if (region->regular)
        return (region->offsets[0] + region->step * (WARP_SIZE - 1) + width - 1) / 32 -
               region->offsets[0] / 32 + 1;
    uint64_t seen[WARP_SIZE];
    size_t count = 0;
    FOR_EACH_LANE(lane, region->lanes) {
        const uint64_t sector = region->offsets[lane] / 32;
        size_t k = count;
        while (k > 0 && seen[k - 1] != sector) k--;
        if (k == 0) seen[count++] = sector;
    }
    return count;
}

/* Checks, records and counts an access that is about to happen. */
static void touch(const Region *region, const Warp *warp, const Instruction *in) {
    if (region->space == SPACE_SHARED) {
        touch_shared(warp, in, region->lanes, region->offsets, (size_t)(region->data - block.shared));
    } else if (region->space == SPACE_LOCAL) {
        touch_local(region, warp, in);
        effort.local_bytes += width_of(in) * (size_t)__builtin_popcount(region->lanes);
    } else if (region->space == SPACE_GLOBAL) {
        const size_t width = width_of(in), threads = (size_t)__builtin_popcount(region->lanes);
        counters.sector_bytes += 32 * count_sectors(region, width);
        if (in->kind == KIND_LOAD) {
            check_global(region, warp, in);
            counters.loads[__builtin_ctzll(width)] += threads;
            counters.bytes_loaded += threads * width;
        } else if (in->kind == KIND_STORE) {
            mark_global(region, width);
            counters.stores[__builtin_ctzll(width)] += threads;
            counters.bytes_stored += threads * width;
        } else {
            if (in->mode != MERGE_EXCHANGE) check_global(region, warp, in);
            mark_global(region, width);
            counters.atomics += threads;
        }
    }
}

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void move_one(uint8_t *restrict value, uint8_t *restrict memory, size_t size, bool load) {
    memcpy(load ? value : memory, load ? memory : value, size);
}

/* Moves one element for each lane. With `size` and `load` constant, each loop becomes plain moves. */
ALWAYS_INLINE void move_sized(const Region *region, uint8_t *restrict values, uint8_t *restrict data,
                              size_t size, bool load) {
    const size_t lane_stride = region->lane_stride, step = region->step + lane_stride;
    if (!region->regular) {
        FOR_EACH_LANE(lane, region->lanes) {
            move_one(values + lane * size, data + lane * lane_stride + region->offsets[lane], size, load);
        }
        return;
    }
    data += region->offsets[0];
    if (step == size)
        move_one(values, data, WARP_SIZE * size, load);
    else if (step == 0)
        for (size_t i = 0; i < WARP_SIZE; i++) move_one(values + i * size, data, size, load);
    else
        for (size_t i = 0; i < WARP_SIZE; i++) move_one(values + i * size, data + i * step, size, load);
}

/* Moves contiguous vectors in one pass, which the compiler turns into SIMD shuffles. */
ALWAYS_INLINE void move_vectors(uint8_t *restrict data, uint8_t *restrict x, uint8_t *restrict y,
                                uint8_t *restrict z, uint8_t *restrict w, size_t count, size_t size,
                                bool load) {
    for (size_t i = 0; i < WARP_SIZE; i++) {
        move_one(x + i * size, data + i * count * size, size, load);
        move_one(y + i * size, data + (i * count + 1) * size, size, load);
        if (count == 2) continue;
        move_one(z + i * size, data + (i * count + 2) * size, size, load);
        move_one(w + i * size, data + (i * count + 3) * size, size, load);
    }
}

ALWAYS_INLINE void move(const Region *region, const Warp *warp, const Instruction *in, bool load) {
    const Slot *slots = load ? in->out : in->in + 1;
    /* A step of 16 is the access's width, and no element is wider than 8 bytes: so 2 x 8 or 4 x 4. */
    if (region->regular && region->step == 16 && in->count <= 4 && !region->lane_stride) {
        uint8_t *data = region->data + region->offsets[0], *values[4];
        for (int k = 0; k < 4; k++) values[k] = (uint8_t *)operand(warp, slots[k]);
        if (in->count == 2)
            move_vectors(data, values[0], values[1], NULL, NULL, 2, 8, load);
        else
            move_vectors(data, values[0], values[1], values[2], values[3], 4, 4, load);
        return;
    }
    for (size_t k = 0; k < in->count; k++) {
        uint8_t *values = (uint8_t *)operand(warp, slots[k]);
        uint8_t *data = region->data + k * in->type.size;
        switch (in->type.size) {
        case 1: move_sized(region, values, data, 1, load); break;
        case 2: move_sized(region, values, data, 2, load); break;
        case 4: move_sized(region, values, data, 4, load); break;
        default: move_sized(region, values, data, 8, load);
        }
    }
}

/* A warp that walks a grid-stride loop jumps too far for the hardware prefetcher. */
static void prefetch_next(const Region *region, const Instruction *in) {
    static uintptr_t previous[64];
    uintptr_t *last = &previous[in->line % LENGTH(previous)];
    const uintptr_t here = (uintptr_t)region->data + region->offsets[0], ahead = here + 2 * (here - *last);
    *last = here;
    for (size_t line = 0; line <= WARP_SIZE * region->step; line += 64)
        __builtin_prefetch((void *)(ahead + line));
}

ALWAYS_INLINE void load_or_store(const Warp *warp, const Instruction *in, uint32_t lanes, bool load) {
    Region region;
    if (in->variable) { /* the decoder has checked it */
        enter_variable(&region, warp, in->variable);
        region.lanes = lanes;
        region.step = 0;
        region.regular = lanes == ALL_LANES || (in->direct && in->count == 1);
        region.offsets[0] = (uint64_t)in->offset;
        for (int i = 1; !region.regular && i < WARP_SIZE; i++) region.offsets[i] = region.offsets[0];
        move(&region, warp, in, load);
        return;
    }
    uint64_t addresses[WARP_SIZE];
    find_addresses(warp, in, addresses);
    for (; lanes; lanes &= ~region.lanes) {
        locate(&region, warp, in, addresses, lanes);
        if (region.space == SPACE_GLOBAL && region.regular) prefetch_next(&region, in);
        touch(&region, warp, in);
        move(&region, warp, in, load);
    }
}

void run_load(Warp *warp, const Instruction *in, uint32_t lanes) { load_or_store(warp, in, lanes, true); }

void run_store(Warp *warp, const Instruction *in, uint32_t lanes) { load_or_store(warp, in, lanes, false); }

void pass_argument(Warp *warp, const Instruction *in, uint32_t lanes) {
    const size_t frame = block.launch->program->frame_bytes, size = in->to->size;
    uint8_t *to = warp->local + in->to->offset;
    const uint8_t *from = warp->local + in->from->offset;
    FOR_EACH_LANE(lane, lanes) {
        if (size <= 8) /* variables lie 32 bytes apart, so the excess lands in none */
            memcpy(to + lane * frame, from + lane * frame, 8);
        else
            memcpy(to + lane * frame, from + lane * frame, size);
    }
}

static uint64_t read_value(const void *values, size_t index, size_t size) {
    if (size == 8) return ((const uint64_t *)values)[index];
    return size == 4 ? ((const uint32_t *)values)[index] : ((const uint16_t *)values)[index];
}

static void write_value(void *values, size_t index, size_t size, uint64_t value) {
    if (size == 8)
        ((uint64_t *)values)[index] = value;
    else if (size == 4)
        ((uint32_t *)values)[index] = (uint32_t)value;
    else
        ((uint16_t *)values)[index] = (uint16_t)value;
}

/* In global memory, a float32 atomic flushes subnormal inputs and results to zero. */
static uint64_t flushed(uint64_t bits, bool flush) {
    return flush && !(bits & 0x7f800000) ? bits & 0x80000000 : bits;
}

void run_atomic(Warp *warp, const Instruction *in, uint32_t lanes) {
    const size_t size = in->type.size;
    const Lanes *values = operand(warp, in->in[1]), *replacements = operand(warp, in->in[2]);
    uint64_t addresses[WARP_SIZE];
    find_addresses(warp, in, addresses);
    for (Region region; lanes; lanes &= ~region.lanes) {
        locate(&region, warp, in, addresses, lanes);
        if (region.lane_stride)
            stop(warp, in, first_lane(lanes), CUDA_ERROR_INVALID_ADDRESS_SPACE, "atomic on local memory");
        touch(&region, warp, in);
        const bool flush = in->type.kind == 'f' && size == 4 && region.space == SPACE_GLOBAL;
        /* PTX promises no order among the lanes. */
        const uint32_t first = (uint32_t)random_below(WARP_SIZE);
        for (uint32_t turn = 0; turn < WARP_SIZE; turn++) {
            const uint32_t lane = turn ^ first;
            if (!(region.lanes & lane_bit[lane])) continue;
            void *memory = region.data + region.offsets[lane];
            const uint64_t old = read_value(memory, 0, size), value = read_value(values, lane, size);
            const uint64_t result = merged(in->mode, in->type, flushed(old, flush), flushed(value, flush),
                                           read_value(replacements, lane, size));
            write_value(memory, 0, size, flushed(result, flush));
            write_value(operand(warp, in->out[0]), lane, size, old);
        }
    }
}
