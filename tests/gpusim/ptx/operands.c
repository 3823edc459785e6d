/* Reads one instruction into a Statement, and has the functions with which decoders emit code. */
#include "common.h"
#include "engine/float_bits.h"
#include "ptx/parser.h"

#include <string.h>

Slot new_register(Parser *p, Type type) {
    p->register_sizes = make_room(p->register_sizes, p->register_count, 1);
    p->register_sizes[p->register_count] = type.size;
    return (Slot)p->register_count++;
}

static Slot special_register(Parser *p, Token name) {
    // clang-format off
    static const char *const names[SLOT_FIRST_DECLARED] = {
        "_",
        "%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z",
        "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z",
        "%laneid", "%warpid",
        "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge",
        "%dynamic_smem_size"};
    // clang-format on
    for (Slot slot = 0; slot < SLOT_FIRST_DECLARED; slot++) {
        if (!token_is(name, names[slot])) continue;
        p->program->special_slots |= 1u << slot;
        return slot;
    }
    fail(p, "unknown register %.*s", (int)name.length, name.text);
}

static Operand parse_name(Parser *p) {
    Operand operand = {.kind = OPERAND_REGISTER, .negated = accept(p, "!")};
    operand.name = advance(p);
    const Symbol *symbol = find_symbol(p, operand.name, &operand.slot);
    if (symbol && symbol->variable) {
        operand.kind = OPERAND_VARIABLE;
        operand.variable = symbol->variable;
    } else if (!symbol && (*operand.name.text == '%' || token_is(operand.name, "_"))) {
        operand.slot = special_register(p, operand.name);
    } else if (!symbol) {
        operand.kind = OPERAND_NAME;
    }
    return operand;
}

static Operand parse_scalar(Parser *p) {
    Operand operand = at_literal(p) ? parse_literal(p) : parse_name(p);
    if (accept(p, "|")) operand.second = parse_name(p).slot;
    if (accept(p, "+") || token_is(p->token, "-")) operand.bits += parse_integer(p);
    return operand;
}

static Operand parse_list(Parser *p, const char *closer) {
    Statement *s = &p->statement;
    Operand list = {.kind = OPERAND_LIST, .items = &s->items[s->item_count]};
    for (; !accept(p, closer); list.count++) {
        if (list.count) expect(p, ",");
        if (s->item_count == MAX_LIST_ITEMS) fail(p, "too many operands");
        s->items[s->item_count++] = parse_scalar(p);
    }
    return list;
}

static Operand parse_operand(Parser *p) {
    if (accept(p, "{")) return parse_list(p, "}");
    if (accept(p, "(")) return parse_list(p, ")");
    const bool is_address = accept(p, "[");
    const Operand operand = parse_scalar(p);
    if (is_address) expect(p, "]");
    return operand;
}

static void split_opcode(Parser *p, Token opcode) {
    Statement *s = &p->statement;
    s->modifier_count = s->type_count = 0;
    const char *end = opcode.text + opcode.length;
    for (const char *start = opcode.text; start < end;) {
        const char *dot = memchr(start, '.', (size_t)(end - start));
        const Token part = {start, (uint32_t)((dot ? dot : end) - start), opcode.line};
        if (s->modifier_count == MAX_MODIFIERS || s->type_count == MAX_MODIFIERS)
            fail(p, "unknown instruction");
        if (start == opcode.text)
            s->name = part;
        else if (type_named(part, &s->types[s->type_count]))
            s->type_count++;
        else
            s->modifiers[s->modifier_count++] = part;
        start += part.length + 1;
    }
}

static bool is_float64_arithmetic(const Statement *s) {
    static const char *const moves[] = {"ld", "ldu", "st", "mov", "selp"};
    bool float64 = false;
    for (int i = 0; i < s->type_count; i++) float64 |= s->types[i].kind == 'f' && s->types[i].size == 8;
    for (size_t i = 0; float64 && i < LENGTH(moves); i++) float64 = !token_is(s->name, moves[i]);
    return float64;
}

static bool is_long_division(const Statement *s) {
    return (token_is(s->name, "div") || token_is(s->name, "rem")) && s->types[0].kind != 'f' &&
           s->types[0].size == 8;
}

void parse_instruction(Parser *p) {
    Statement *s = &p->statement;
    const Operand guard = accept(p, "@") ? parse_name(p) : (Operand){0};
    s->guard = guard.slot;
    s->guard_negated = guard.negated;
    split_opcode(p, advance(p));
    if (take(p, "approx") || take(p, "ftz") || take(p, "full"))
        fail(p, "an .approx, .ftz or .full instruction does not give IEEE 754 results");
    for (s->operand_count = s->item_count = 0; !accept(p, ";");) {
        if (s->operand_count) expect(p, ",");
        if (s->operand_count == MAX_OPERANDS) fail(p, "unknown instruction");
        s->operands[s->operand_count++] = parse_operand(p);
    }
    const bool known = decode_memory(p) || decode_control(p) || decode_arithmetic(p);
    if (!known || s->modifier_count) fail(p, "unknown instruction");
    p->counted++;
    p->counted_float64 += is_float64_arithmetic(s);
    p->counted_divisions += is_long_division(s);
}

bool take(Parser *p, const char *modifier) {
    Statement *s = &p->statement;
    for (int i = 0; i < s->modifier_count; i++) {
        if (!token_is(s->modifiers[i], modifier)) continue;
        s->modifier_count--;
        memmove(&s->modifiers[i], &s->modifiers[i + 1], (size_t)(s->modifier_count - i) * sizeof(Token));
        return true;
    }
    return false;
}

int take_one_of(Parser *p, const char *const *modifiers) {
    for (int i = 0; p->statement.modifier_count && modifiers[i]; i++)
        if (take(p, modifiers[i])) return i;
    return -1;
}

void require(Parser *p, int types, int operands) {
    if (p->statement.type_count != types || p->statement.operand_count != operands)
        fail(p, "unknown instruction");
}

Instruction *emit(Parser *p, Kind kind) {
    Program *program = p->program;
    program->code = make_room(program->code, program->length, sizeof *program->code);
    Instruction *in = &program->code[program->length++];
    memset(in, 0, sizeof *in);
    in->kind = (uint8_t)kind;
    in->guard = p->statement.guard;
    in->guard_negated = p->statement.guard_negated;
    in->line = p->line;
    in->counted_before = p->counted;
    in->float64_before = p->counted_float64;
    in->divisions_before = p->counted_divisions;
    return in;
}

/* Emits an operation into a new register. Only the `assign` that stores the result is predicated. */
Slot compute(Parser *p, Operation *operation, Type result, Slot a, Slot b, Slot c) {
    const Slot d = new_register(p, result);
    Instruction *in = emit(p, KIND_COMPUTE);
    in->guard = SLOT_NONE;
    in->operation = operation;
    in->type = result;
    in->in[0] = a;
    in->in[1] = b;
    in->in[2] = c;
    in->out[0] = d;
    return d;
}

Slot resize(Parser *p, Slot value, Type from, int size) {
    if (from.size == size) return value;
    if (!from.size || !size) fail(p, "a predicate and a number do not mix");
    return compute(p, resize_operation(from, size), BITS(size), value, SLOT_NONE, SLOT_NONE);
}

uint64_t literal_bits(Parser *p, const Operand *literal, Type type) {
    if (type.kind != 'f' || type.size < 4) return literal->bits;
    if (literal->kind == OPERAND_INTEGER && literal->bits) fail(p, "an integer cannot stand for a float");
    if (literal->kind == OPERAND_FLOAT32 && type.size == 8)
        return bits64(from_bits32((uint32_t)literal->bits));
    if (literal->kind == OPERAND_FLOAT64 && type.size == 4)
        return result_bits32((float)from_bits64(literal->bits));
    return literal->bits;
}

static void note_shared_use(Function *function, Variable *variable) {
    for (int i = 0; i < function->shared_count; i++)
        if (function->shared[i] == variable) return;
    function->shared = make_room(function->shared, (size_t)function->shared_count, sizeof(Variable *));
    function->shared[function->shared_count++] = variable;
}

uint64_t variable_address(Parser *p, Variable *variable) {
    Program *program = p->program;
    if (variable->space == SPACE_SHARED && p->function) note_shared_use(p->function, variable);
    if (variable->address) return variable->address;
    if (program->window_count + 1 == WINDOW_COUNT || variable->size > (1 << WINDOW_BITS) - 2 * WINDOW_MARGIN)
        fail(p, "too many or too large variables");
    program->windows = make_room(program->windows, program->window_count, sizeof(Variable *));
    program->windows[program->window_count++] = variable;
    variable->address =
        ((uint64_t)program->window_count << WINDOW_BITS) + WINDOW_MARGIN + variable->offset % 32;
    return variable->address;
}

/* Returns a slot that holds the operand at the width of `type`; a wider register gives its low part. */
Slot source(Parser *p, const Operand *operand, Type type) {
    switch (operand->kind) {
    case OPERAND_REGISTER:
        if (operand->negated)
            return compute(p, predicate_not, PREDICATE, operand->slot, SLOT_NONE, SLOT_NONE);
        return resize(p, operand->slot, BITS(p->register_sizes[operand->slot]), type.size);
    case OPERAND_VARIABLE: return constant(variable_address(p, operand->variable) + operand->bits, type);
    case OPERAND_NAME: fail(p, "%.*s is not a value", (int)operand->name.length, operand->name.text);
    case OPERAND_LIST: fail(p, "unknown instruction");
    default: return constant(literal_bits(p, operand, type), type);
    }
}

Slot destination(Parser *p, const Operand *operand) {
    if (operand->kind != OPERAND_REGISTER) fail(p, "unknown instruction");
    return operand->slot;
}

/* Stores a result of `compute`, or a source, in a register. A wider one gets it sign- or zero-extended. */
void assign(Parser *p, Slot target, Slot value, Type type) {
    if (target == SLOT_NONE) return;
    const Type stored = BITS(p->register_sizes[target]);
    value = resize(p, value, type, stored.size);
    const Instruction *last = p->program->length ? &p->program->code[p->program->length - 1] : NULL;
    const bool just_computed = last && last->counted_before == p->counted && last->out[0] == value &&
                               last->kind <= KIND_COMPUTE_ROUNDED && value == (Slot)p->register_count - 1;
    if (!just_computed) compute(p, copy_operation(stored.size), stored, value, SLOT_NONE, SLOT_NONE);
    Instruction *in = &p->program->code[p->program->length - 1];
    in->out[0] = target;
    in->guard = p->statement.guard;
}
