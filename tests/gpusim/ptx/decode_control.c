/* Decodes branches, calls, barriers and the instructions that span a warp. */
#include "ptx/parser.h"

#include <string.h>

static int take_mode(Parser *p, const char *const *modes) {
    const int mode = take_one_of(p, modes);
    if (mode < 0) fail(p, "unknown instruction");
    return mode;
}

static void decode_branch(Parser *p, bool through_table) {
    const Operand *operands = p->statement.operands;
    take(p, "uni");
    require(p, 0, through_table ? 2 : 1);
    const Slot index = through_table ? source(p, &operands[0], BITS(4)) : SLOT_NONE;
    emit(p, through_table ? KIND_BRANCH_TABLE : KIND_BRANCH)->in[0] = index;
    use_label(p, operands[through_table].name, NULL);
}

static void pass_argument(Parser *p, const Variable *from, const Variable *to) {
    if (!from || !to || from->space != SPACE_ARGUMENT || to->space != SPACE_ARGUMENT ||
        from->size != to->size)
        fail(p, "the arguments do not match the function");
    Instruction *in = emit(p, KIND_PASS_ARGUMENT);
    in->from = from;
    in->to = to;
}

static void decode_call(Parser *p) {
    const Statement *s = &p->statement;
    take(p, "uni");
    const Operand *result = s->operands[0].kind == OPERAND_LIST ? &s->operands[0] : NULL;
    const int position = result != NULL;
    Function *callee = s->operand_count > position ? find_function(p, s->operands[position].name) : NULL;
    if (!callee) fail(p, "calls through a pointer are not supported");
    const Operand *arguments = &s->operands[position + 1];
    if ((s->operand_count > position + 1 ? arguments->count : 0) != callee->parameter_count)
        fail(p, "the arguments do not match the function");
    for (int i = 0; i < callee->parameter_count; i++)
        pass_argument(p, arguments->items[i].variable, callee->parameters[i]);
    emit(p, KIND_CALL)->function = callee;
    if (result && result->count) pass_argument(p, callee->result, result->items[0].variable);
}

/* Takes `sources` operands after the result, then the member mask. */
static void decode_collective(Parser *p, Kind kind, int mode, int sources, Type source_type) {
    const Statement *s = &p->statement;
    const bool has_result = sources > 0;
    if (!take(p, "sync")) fail(p, "unknown instruction");
    require(p, has_result, has_result + sources + 1);
    Slot inputs[MAX_INPUTS] = {SLOT_NONE};
    for (int i = 0; i < sources; i++) inputs[i] = source(p, &s->operands[1 + i], source_type);
    inputs[MEMBER_MASK_INPUT] = source(p, &s->operands[has_result + sources], BITS(4));
    Instruction *in = emit(p, kind);
    in->mode = (uint8_t)mode;
    in->type = source_type;
    memcpy(in->in, inputs, sizeof inputs);
    if (!has_result) return;
    in->out[0] = destination(p, &s->operands[0]);
    in->out[1] = s->operands[0].second;
}

static void decode_barrier(Parser *p) {
    static const char *const reductions[] = {"and", "or", "popc", NULL};
    const Statement *s = &p->statement;
    if (take(p, "warp")) {
        decode_collective(p, KIND_WARP_SYNC, 0, 0, BITS(4));
        return;
    }
    take(p, "cta");
    take(p, "aligned");
    if (take(p, "sync")) {
        require(p, 0, 1); /* a barrier for part of a block has a second operand */
        emit(p, KIND_BARRIER)->mode = BARRIER_PLAIN;
        return;
    }
    if (!take(p, "red")) fail(p, "unknown instruction");
    require(p, 1, 3);
    const int mode = take_mode(p, reductions);
    const Slot vote = source(p, &s->operands[2], PREDICATE);
    Instruction *in = emit(p, KIND_BARRIER);
    in->mode = (uint8_t)mode;
    in->in[0] = vote;
    in->out[0] = destination(p, &s->operands[0]);
}

bool decode_control(Parser *p) {
    static const char *const shuffles[] = {"up", "down", "bfly", "idx", NULL};
    static const char *const votes[] = {"all", "any", "uni", "ballot", NULL};
    static const char *const matches[] = {"any", "all", NULL};
    const Statement *s = &p->statement;
    const Token name = s->name;
    if (token_is(name, "bra") || (token_is(name, "brx") && take(p, "idx"))) {
        decode_branch(p, token_is(name, "brx"));
    } else if (token_is(name, "call")) {
        decode_call(p);
    } else if (token_is(name, "ret")) {
        take(p, "uni");
        emit(p, p->function->is_kernel ? KIND_EXIT : KIND_RETURN)->function = p->function;
    } else if (token_is(name, "exit") || token_is(name, "trap")) {
        emit(p, token_is(name, "exit") ? KIND_EXIT : KIND_TRAP);
    } else if (token_is(name, "bar") || token_is(name, "barrier")) {
        decode_barrier(p);
    } else if (token_is(name, "shfl")) {
        decode_collective(p, KIND_SHUFFLE, take_mode(p, shuffles), 3, BITS(4));
    } else if (token_is(name, "vote")) {
        decode_collective(p, KIND_VOTE, take_mode(p, votes), 1, PREDICATE);
    } else if (token_is(name, "match")) {
        decode_collective(p, KIND_MATCH, take_mode(p, matches), 1, s->types[0]);
    } else if (token_is(name, "redux") && s->types[0].kind != 'f') {
        decode_collective(p, KIND_REDUX, take_mode(p, merge_names), 1, s->types[0]);
    } else if (token_is(name, "activemask")) {
        require(p, 1, 1);
        const Slot result = destination(p, &s->operands[0]);
        emit(p, KIND_ACTIVE_MASK)->out[0] = result;
    } else {
        return false;
    }
    return true;
}
