/* The instructions through which the lanes of a warp exchange values. */
#include "engine/engine.h"
#include "engine/float_bits.h"

static uint32_t lanes_equal(const uint32_t *values, uint32_t value) {
    uint32_t lanes = 0;
    for (int i = 0; i < WARP_SIZE; i++) lanes |= lane_bit[i] & -(uint32_t)(values[i] == value);
    return lanes;
}

/* The lanes that `lanes` must wait for, themselves included. Exited lanes are not waited for. */
uint32_t awaited_lanes(const Warp *warp, const Instruction *in, uint32_t lanes) {
    const uint32_t *members = operand(warp, in->in[MEMBER_MASK_INPUT])->u32;
    uint32_t awaited = 0, named = 0;
    for (int i = 0; i < WARP_SIZE; i++) {
        awaited |= members[i] & -(uint32_t)((lanes & lane_bit[i]) != 0);
        named |= members[i] & lane_bit[i];
    }
    if (lanes & ~named)
        stop(warp, in, first_lane(lanes & ~named), CUDA_ERROR_ILLEGAL_INSTRUCTION,
             "the member mask leaves out the thread itself");
    return awaited & warp->alive;
}

/* Values are zero-extended. For a compare-and-swap, `value` is the one expected. */
uint64_t merged(Merge merge, Type type, uint64_t old, uint64_t value, uint64_t replacement) {
    const uint64_t sign = (uint64_t)(type.kind == 's') << (8 * type.size - 1);
    const bool less = (old ^ sign) < (value ^ sign);
    switch (merge) {
    case MERGE_ADD:
        if (type.kind != 'f') return old + value;
        if (type.size == 8) return bits64(from_bits64(old) + from_bits64(value));
        return result_bits32(from_bits32((uint32_t)old) + from_bits32((uint32_t)value));
    case MERGE_MIN: return less ? old : value;
    case MERGE_MAX: return less ? value : old;
    case MERGE_AND: return old & value;
    case MERGE_OR: return old | value;
    case MERGE_XOR: return old ^ value;
    case MERGE_COMPARE_SWAP: return old == value ? replacement : old;
    case MERGE_INCREMENT: return old >= value ? 0 : old + 1;
    case MERGE_DECREMENT: return old == 0 || old > value ? value : old - 1;
    default: return value;
    }
}

static void shuffle(const Warp *warp, const Instruction *in, uint32_t team, Lanes *result, Lanes *in_range) {
    const uint32_t *values = operand(warp, in->in[0])->u32;
    const int32_t *amounts = operand(warp, in->in[1])->s32, *controls = operand(warp, in->in[2])->s32;
    int32_t sources[WARP_SIZE];
    uint32_t valid = 0;
    const int mode = in->mode;
    for (int32_t i = 0; i < WARP_SIZE; i++) {
        const int32_t amount = amounts[i] & 31, segment = controls[i] >> 8 & 31;
        const int32_t bound = (i & segment) | (controls[i] & 31 & ~segment);
        const int32_t source = mode == SHUFFLE_UP          ? i - amount
                               : mode == SHUFFLE_DOWN      ? i + amount
                               : mode == SHUFFLE_BUTTERFLY ? i ^ amount
                                                           : (i & segment) | (amount & ~segment);
        const int32_t inside = mode == SHUFFLE_UP ? source >= bound : source <= bound;
        sources[i] = inside ? source : i;
        valid |= lane_bit[i] & -(uint32_t)inside;
    }
    for (int i = 0; i < WARP_SIZE; i++)
        result->u32[i] = team >> sources[i] & 1 ? values[sources[i]] : (uint32_t)AWKWARD_BITS;
    in_range->mask = valid;
}

static uint32_t matching(const Lanes *values, int size, uint32_t lane) {
    if (size == 4) return lanes_equal(values->u32, values->u32[lane]);
    uint32_t lanes = 0;
    for (int i = 0; i < WARP_SIZE; i++)
        lanes |= lane_bit[i] & -(uint32_t)(values->u64[i] == values->u64[lane]);
    return lanes;
}

/* The result that all lanes of a team share, as a number or a predicate's mask. */
static uint32_t common_result(const Instruction *in, const Lanes *values, uint32_t team) {
    const uint32_t first = (uint32_t)first_lane(team), votes = values->mask & team;
    if (in->kind == KIND_MATCH) return team & ~matching(values, in->type.size, first) ? 0 : team;
    if (in->kind == KIND_REDUX) {
        uint32_t total = values->u32[first];
        FOR_EACH_LANE(lane, team & (team - 1))
        total = (uint32_t)merged(in->mode, in->type, total, values->u32[lane], 0);
        return total;
    }
    if (in->mode == VOTE_BALLOT) return votes;
    const bool all = votes == team, any = votes != 0;
    return (in->mode == VOTE_ALL ? all : in->mode == VOTE_ANY ? any : all || !any) ? ALL_LANES : 0;
}

static void run_team(Warp *warp, const Instruction *in, uint32_t team) {
    const Lanes *values = operand(warp, in->in[0]);
    Lanes result, flag;
    if (in->kind == KIND_SHUFFLE) {
        shuffle(warp, in, team, &result, &flag);
    } else if (in->kind == KIND_MATCH && in->mode == MATCH_ANY) {
        for (uint32_t i = 0; i < WARP_SIZE; i++) result.u32[i] = team & matching(values, in->type.size, i);
        flag.mask = 0;
    } else {
        const uint32_t common = common_result(in, values, team);
        for (int i = 0; i < WARP_SIZE; i++) result.u32[i] = common;
        flag.mask = common;
    }
    const bool gives_predicate = in->kind == KIND_VOTE && in->mode != VOTE_BALLOT;
    write_lanes(operand(warp, in->out[0]), &result, team, gives_predicate ? 0 : 4);
    write_lanes(operand(warp, in->out[1]), &flag, team, 0);
}

/* Lanes with the same member mask form a team, and one instruction may serve several teams. */
void run_collective(Warp *warp, const Instruction *in, uint32_t lanes) {
    const uint32_t *members = operand(warp, in->in[MEMBER_MASK_INPUT])->u32;
    while (lanes) {
        const uint32_t mask = members[first_lane(lanes)], team = lanes & lanes_equal(members, mask);
        if (team != (mask & warp->alive))
            stop(warp, in, first_lane(lanes), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                 "the lanes of member mask %#x do not all pass that mask", mask);
        if (in->kind == KIND_WARP_SYNC)
            races_warp_sync(warp, team);
        else
            run_team(warp, in, team);
        lanes &= ~team;
    }
}
