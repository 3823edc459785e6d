/* Runs one warp. Lanes that branch apart form groups; the group furthest behind in the code runs first, so
 * groups reconverge where their paths join. */
#include "engine/engine.h"
#include "engine/operations.h"

#include <fenv.h>
#include <string.h>

static void add_group(Warp *warp, uint32_t pc, uint32_t lanes, GroupState state) {
    if (!lanes) return;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->pc != pc) continue;
        *group = (Group){pc, group->lanes | lanes, state};
        return;
    }
    warp->groups[warp->group_count++] = (Group){pc, lanes, state};
}

/* Removes the ready group with the lowest pc, and says where it would meet the next. */
static bool take_group(Warp *warp, Group *taken, uint32_t *meeting) {
    Group *best = NULL;
    *meeting = UINT32_MAX;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != READY) continue;
        if (best) *meeting = (uint32_t)smaller(*meeting, larger(best->pc, group->pc));
        if (!best || group->pc < best->pc) best = group;
    }
    if (!best) return false;
    *taken = *best;
    *best = warp->groups[--warp->group_count];
    return true;
}

static inline uint32_t guarded(const Warp *warp, const Instruction *in, uint32_t lanes) {
    if (in->guard == SLOT_NONE) return lanes;
    const uint32_t guard = warp->registers[in->guard].mask;
    return lanes & (in->guard_negated ? ~guard : guard);
}

static inline void operate(const Warp *warp, const Instruction *in, Lanes *result) {
    in->operation(result, operand(warp, in->in[0]), operand(warp, in->in[1]), operand(warp, in->in[2]),
                  operand(warp, in->in[3]));
}

static void run_masked(Warp *warp, const Instruction *in, uint32_t lanes) {
    static const int roundings[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    Lanes result;
    switch (in->kind) {
    case KIND_LOAD: run_load(warp, in, lanes); return;
    case KIND_STORE: run_store(warp, in, lanes); return;
    case KIND_ATOMIC: run_atomic(warp, in, lanes); return;
    case KIND_PASS_ARGUMENT: pass_argument(warp, in, lanes); return;
    case KIND_ACTIVE_MASK: FOR_EACH_LANE(lane, lanes) warp->registers[in->out[0]].u32[lane] = lanes; return;
    case KIND_COMPUTE_ROUNDED:
        fesetround(roundings[in->mode]);
        operate(warp, in, &result);
        fesetround(FE_TONEAREST);
        break;
    default: operate(warp, in, &result);
    }
    write_lanes(&warp->registers[in->out[0]], &result, lanes, in->type.size);
}

/* Returns the first instruction that changes the flow of control, or `end`. */
static const Instruction *run_straight(Warp *warp, const Instruction *in, const Instruction *end,
                                       uint32_t lanes) {
    for (; in < end && in->kind < KIND_BRANCH; in++) {
        if (in->kind == KIND_COMPUTE && in->direct) {
            operate(warp, in, &warp->registers[in->out[0]]);
        } else {
            const uint32_t active = guarded(warp, in, lanes);
            if (active) run_masked(warp, in, active);
        }
    }
    return in;
}

/* Sends each lane to the pc that `choice` holds for it, or to the entry of `table` that it selects. */
static void scatter(Warp *warp, const Instruction *in, uint32_t lanes, const Lanes *choice,
                    const uint32_t *table) {
    while (lanes) {
        const uint32_t value = choice->u32[first_lane(lanes)];
        uint32_t alike = 0;
        for (int i = 0; i < WARP_SIZE; i++) alike |= lane_bit[i] & -(uint32_t)(choice->u32[i] == value);
        if (table && value >= in->target_count)
            stop(warp, in, first_lane(lanes), CUDA_ERROR_INVALID_PC, "branch table index out of bounds");
        add_group(warp, table ? table[value] : value, lanes & alike, READY);
        lanes &= ~alike;
    }
}

static void call(Warp *warp, const Function *callee, uint32_t return_pc, uint32_t lanes) {
    Lanes address;
    for (int i = 0; i < WARP_SIZE; i++) address.u32[i] = return_pc;
    write_lanes(&warp->registers[callee->return_address], &address, lanes, 4);
    for (size_t word = callee->frame_begin; word < callee->frame_end; word += WARP_SIZE)
        for (int i = 0; i < WARP_SIZE; i++)
            warp->local_written[word + i] &= -(uint32_t) !(lanes & lane_bit[i]);
    add_group(warp, callee->begin, lanes, READY);
}

static void exit_lanes(Warp *warp, uint32_t lanes) {
    warp->alive &= ~lanes;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->state == AWAITS_WARP) group->state = READY; /* it may have waited for these */
}

static void run_control(Warp *warp, const Instruction *in, uint32_t pc, uint32_t lanes) {
    switch (in->kind) {
    case KIND_BRANCH: add_group(warp, in->target, lanes, READY); break;
    case KIND_BRANCH_TABLE: scatter(warp, in, lanes, operand(warp, in->in[0]), in->targets); break;
    case KIND_CALL: call(warp, in->function, pc + 1, lanes); break;
    case KIND_RETURN: scatter(warp, in, lanes, operand(warp, in->function->return_address), NULL); break;
    case KIND_EXIT: exit_lanes(warp, lanes); break;
    case KIND_TRAP: stop(warp, in, first_lane(lanes), CUDA_ERROR_LAUNCH_FAILED, "trap");
    case KIND_BARRIER: add_group(warp, pc, lanes, AWAITS_BLOCK); break;
    default:
        /* Lanes that came earlier wait here as a group; adding to it may complete it. */
        for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
            if (group->pc != pc) continue;
            lanes |= group->lanes;
            *group = warp->groups[--warp->group_count];
            break;
        }
        if (awaited_lanes(warp, in, lanes) & ~lanes) {
            add_group(warp, pc, lanes, AWAITS_WARP);
        } else {
            run_collective(warp, in, lanes);
            add_group(warp, pc + 1, lanes, READY);
        }
    }
}

/* With no group ready, lanes at different __syncwarp() calls may still complete each other. Any other wait
 * within the warp can never end. Returns whether some lanes can go on. */
static bool join_warp_syncs(Warp *warp) {
    const Instruction *code = block.launch->program->code;
    const Group *stuck = NULL;
    uint32_t arrived = 0, awaited = 0;
    for (const Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != AWAITS_WARP) continue;
        stuck = group;
        awaited |= awaited_lanes(warp, &code[group->pc], group->lanes);
        if (code[group->pc].kind == KIND_WARP_SYNC) arrived |= group->lanes;
    }
    if (!stuck) return false;
    if (awaited & ~arrived)
        stop(warp, &code[stuck->pc], first_lane(stuck->lanes), CUDA_ERROR_LAUNCH_FAILED,
             "divergent warp: the mask names lanes %#x, but only %#x arrive", awaited, stuck->lanes);
    races_warp_sync(warp, arrived);
    Group before[WARP_SIZE];
    const int count = warp->group_count;
    memcpy(before, warp->groups, sizeof before);
    warp->group_count = 0;
    for (const Group *group = before; group < before + count; group++)
        add_group(warp, group->pc + (group->state == AWAITS_WARP), group->lanes, READY);
    return true;
}

static inline void count(Warp *warp, const Instruction *from, const Instruction *to, uint32_t lanes) {
    const uint64_t threads = (uint64_t)__builtin_popcount(lanes);
    const uint64_t all = to->counted_before - from->counted_before,
                   float64 = to->float64_before - from->float64_before;
    counters.instructions += threads * all;
    counters.float64_instructions += threads * float64;
    effort.issued += WARP_SIZE * all;
    effort.float64_issued += WARP_SIZE * float64;
    effort.long_divisions += threads * (to->divisions_before - from->divisions_before);
    warp->issued += all;
}

uint64_t run_warp(Warp *warp, uint64_t budget) {
    const Program *program = block.launch->program;
    const Instruction *code = program->code;
    uint64_t issued = 0;
    Group group;
    uint32_t meeting;
    do {
        while (take_group(warp, &group, &meeting)) {
            const Instruction *start = &code[group.pc], *end = &code[smaller(meeting, program->length)];
            const Instruction *in = run_straight(warp, start, end, group.lanes);
            const uint32_t pc = (uint32_t)(in - code);
            const bool met = in == end;
            count(warp, start, met ? in : in + 1, group.lanes);
            issued += pc - group.pc + 1;
            if (issued > budget)
                stop(warp, in, first_lane(group.lanes), CUDA_ERROR_LAUNCH_TIMEOUT,
                     "the block does not finish: it loops for ever or waits for another");
            if (met) {
                add_group(warp, pc, group.lanes, READY);
                continue;
            }
            const uint32_t active = guarded(warp, in, group.lanes);
            add_group(warp, pc + 1, group.lanes & ~active, READY);
            if (active) run_control(warp, in, pc, active);
        }
    } while (join_warp_syncs(warp));
    return issued;
}
