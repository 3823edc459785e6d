/* Runs a grid: its blocks in shuffled order, and a block's warps in shuffled order between barriers. */
#include "engine/engine.h"
#include "engine/operations.h"
#include "sampling.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_WARPS = MAX_BLOCK_THREADS / WARP_SIZE };

Block block;
Effort effort;
static Warp warps[MAX_WARPS];

void stop(const Warp *warp, const Instruction *in, int lane, CUresult error, const char *format, ...) {
    char cause[384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const Launch *launch = block.launch;
    const uint32_t thread = warp->index * WARP_SIZE + (uint32_t)lane, *size = launch->block;
    int length;
    const char *text = program_line(launch->program, in->line, &length);
    fault(error, "%s\n  in kernel %s, block (%u,%u,%u), thread (%u,%u,%u)\n  PTX line %u: %.*s", cause,
          launch->kernel->name, block.index[0], block.index[1], block.index[2], thread % size[0],
          thread / size[0] % size[1], thread / size[0] / size[1], in->line, length, text);
    longjmp(block.stopped, 1);
}

#define BLEND(field)                                                                                         \
    for (int i = 0; i < WARP_SIZE; i++) {                                                                    \
        const __typeof__(*to->field) fresh = from->field[i], old = to->field[i];                             \
        to->field[i] = lanes & lane_bit[i] ? fresh : old;                                                    \
    }

void write_lanes(Lanes *restrict to, const Lanes *restrict from, uint32_t lanes, int size) {
    switch (size) {
    case 0: to->mask = (to->mask & ~lanes) | (from->mask & lanes); break;
    case 1: BLEND(u8) break;
    case 2: BLEND(u16) break;
    case 4: BLEND(u32) break;
    default: BLEND(u64)
    }
}

typedef struct {
    void *memory;
    size_t size;
} Buffer;

/* Buffers outlive a launch, so they hold junk or stale values as a GPU's registers and memory do. */
static void *at_least(Buffer *buffer, size_t size) {
    if (size > buffer->size || !buffer->memory) {
        free(buffer->memory);
        buffer->size = round_up(size + size / 2 + 1, _Alignof(Lanes));
        buffer->memory = memset(checked(aligned_alloc(_Alignof(Lanes), buffer->size)), 0xa5, buffer->size);
    }
    return buffer->memory;
}

static uint32_t special_value(Slot slot, const Warp *warp) {
    const Launch *launch = block.launch;
    if (slot == SLOT_WARPID) return warp->index;
    if (slot == SLOT_DYNAMIC_SHARED_SIZE) return launch->dynamic_shared;
    if (slot >= SLOT_NCTAID) return launch->grid[slot - SLOT_NCTAID];
    return slot >= SLOT_CTAID ? block.index[slot - SLOT_CTAID] : launch->block[slot - SLOT_NTID];
}

static uint32_t lane_value(Slot slot, uint32_t lane, uint32_t thread) {
    const uint32_t *size = block.launch->block, self = lane_bit[lane];
    switch (slot) {
    case SLOT_TID: return thread % size[0];
    case SLOT_TID + 1: return thread / size[0] % size[1];
    case SLOT_TID + 2: return thread / size[0] / size[1];
    case SLOT_LANEMASK_EQ: return self;
    case SLOT_LANEMASK_LT: return self - 1;
    case SLOT_LANEMASK_LE: return self | (self - 1);
    case SLOT_LANEMASK_GT: return ~(self | (self - 1));
    case SLOT_LANEMASK_GE: return ~(self - 1);
    default: return lane;
    }
}

static void fill_special(Warp *warp, Slot slot) {
    uint32_t *values = warp->registers[slot].u32;
    const uint32_t first = warp->index * WARP_SIZE;
    if (slot == SLOT_TID && first + WARP_SIZE <= block.launch->block[0]) {
        for (uint32_t i = 0; i < WARP_SIZE; i++) values[i] = first + i;
    } else if (slot < SLOT_NTID || slot == SLOT_LANEID ||
               (slot >= SLOT_LANEMASK_EQ && slot <= SLOT_LANEMASK_GE)) {
        for (uint32_t i = 0; i < WARP_SIZE; i++) values[i] = lane_value(slot, i, first + i);
    } else {
        const uint32_t value = special_value(slot, warp);
        for (int i = 0; i < WARP_SIZE; i++) values[i] = value;
    }
}

static void start_warp(Warp *warp, uint32_t index, uint32_t threads, Buffer *buffer) {
    const Program *program = block.launch->program;
    const Function *kernel = block.launch->kernel;
    const size_t register_bytes = (size_t)program->slot_count * sizeof(Lanes);
    const size_t local_bytes = program->frame_bytes * WARP_SIZE;
    uint8_t *memory = at_least(buffer, register_bytes + local_bytes + local_bytes / 8);
    warp->registers = (void *)memory;
    warp->local = memory + register_bytes;
    warp->local_written = (void *)(warp->local + local_bytes);
    /* A frame has a shadow word for each lane and 32 bytes, so as many words as one lane has bytes. */
    memset(warp->local_written + kernel->frame_begin, 0, (kernel->frame_end - kernel->frame_begin) * 4);
    warp->index = index;
    warp->issued = 0;
    warp->alive = (uint32_t)low_bits(threads - index * WARP_SIZE);
    warp->groups[0] = (Group){kernel->begin, warp->alive, READY};
    warp->group_count = 1;
    FOR_EACH_LANE(slot, program->special_slots & ~1u) fill_special(warp, (Slot)slot);
}

/* Stops unless every thread of the block waits at the same barrier as `waiting`. Returns that barrier. */
static const Instruction *common_barrier(const Warp *waiting, uint32_t threads) {
    const Instruction *code = block.launch->program->code, *barrier = &code[waiting->groups[0].pc];
    for (const Warp *warp = warps; (warp - warps) * WARP_SIZE < threads; warp++) {
        const uint32_t exited = (uint32_t)low_bits(threads - warp->index * WARP_SIZE) & ~warp->alive;
        if (exited)
            stop(warp, barrier, first_lane(exited), CUDA_ERROR_LAUNCH_FAILED,
                 "divergent barrier: this thread exited while others wait");
        for (const Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
            if (&code[group->pc] != barrier)
                stop(warp, barrier, first_lane(group->lanes), CUDA_ERROR_LAUNCH_FAILED,
                     "divergent barrier: this thread waits at PTX line %u instead", code[group->pc].line);
    }
    return barrier;
}

static void pass_barrier(const Instruction *barrier, uint32_t warp_count, uint32_t threads) {
    races_barrier();
    uint32_t votes = 0;
    for (Warp *warp = warps; warp < warps + warp_count; warp++) {
        warp->groups[0] = (Group){warp->groups[0].pc + 1, warp->alive, READY};
        warp->group_count = 1;
        votes += (uint32_t)__builtin_popcount(operand(warp, barrier->in[0])->mask & warp->alive);
    }
    for (Warp *warp = warps; barrier->mode != BARRIER_PLAIN && warp < warps + warp_count; warp++) {
        Lanes *result = operand(warp, barrier->out[0]);
        if (barrier->mode == BARRIER_COUNT)
            for (int i = 0; i < WARP_SIZE; i++) result->u32[i] = votes;
        else
            result->mask = (barrier->mode == BARRIER_AND ? votes == threads : votes > 0) ? ALL_LANES : 0;
    }
}

static void shuffle(uint32_t *order, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = (uint32_t)random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void run_block(uint32_t threads) {
    static Buffer buffers[MAX_WARPS];
    const uint32_t warp_count = (threads + WARP_SIZE - 1) / WARP_SIZE;
    uint32_t order[MAX_WARPS] = {0}, buffers_held = 0;
    uint64_t budget = settings.watchdog;
    races_begin_block();
    for (bool starting = true;; starting = false) {
        const Warp *waiting = NULL;
        shuffle(order, warp_count);
        for (uint32_t i = 0; i < warp_count; i++) {
            Warp *warp = &warps[order[i]];
            /* A warp that runs to its end leaves its buffer, still in cache, to the next. */
            if (starting) start_warp(warp, order[i], threads, &buffers[buffers_held]);
            budget -= run_warp(warp, budget);
            block.longest_warp = larger(block.longest_warp, warp->issued);
            if (warp->alive) waiting = warp;
            if (warp->alive && starting) buffers_held++;
        }
        if (!waiting) return;
        pass_barrier(common_barrier(waiting, threads), warp_count, threads);
    }
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

/* Steps through the grid by a random stride that is coprime to its size, so each block comes up once. */
static void run_grid(const Launch *launch) {
    static Buffer shared;
    const size_t shared_bytes = launch->program->shared_bytes + launch->dynamic_shared;
    block.launch = launch;
    block.longest_warp = 0;
    block.shared = memset(at_least(&shared, shared_bytes), 0xa5, shared_bytes);
    races_begin_launch(shared_bytes);

    const uint32_t *grid = launch->grid;
    const uint64_t count = (uint64_t)grid[0] * grid[1] * grid[2];
    uint64_t index = random_below(count), stride = 1 + random_below(count);
    while (common_divisor(stride, count) != 1) stride++;
    const bool sampling = is_sampling();
    for (uint64_t done = 0; done < count; done++, index = (index + stride) % count) {
        if (sampling && !is_in_sample(index, count)) continue;
        block.index[0] = (uint32_t)(index % grid[0]);
        block.index[1] = (uint32_t)(index / grid[0] % grid[1]);
        block.index[2] = (uint32_t)(index / grid[0] / grid[1]);
        run_block(launch->block[0] * launch->block[1] * launch->block[2]);
    }
    effort.span += block.longest_warp;
}

void run_launch(const Launch *launch) {
    if (!setjmp(block.stopped)) run_grid(launch);
}
