/* Decodes the instructions that touch only registers. A compound one becomes several simple operations. */
#include "common.h"
#include "engine/operations.h"
#include "ptx/parser.h"

#include <string.h>

#define FLOAT64 ((Type){'f', 8})

static const char *const roundings[] = {"rn", "rz", "rm", "rp", NULL};

static const OperationRow *search(const OperationRow *rows, const char *name) {
    for (; rows->name; rows++)
        if (rows->name[0] == name[0] && strcmp(rows->name, name) == 0) return rows;
    return NULL;
}

static const OperationRow *find_row(Parser *p, const char *name, Type type) {
    static const OperationRow *const integers[2][3] = {{operations_u16, operations_u32, operations_u64},
                                                       {operations_s16, operations_s32, operations_s64}};
    const OperationRow *row = NULL;
    if (type.kind == 'p') {
        row = search(operations_predicate, name);
    } else if (type.kind == 'f' && strcmp(name, "selp") != 0) {
        if (type.size >= 4) row = search(type.size == 4 ? operations_f32 : operations_f64, name);
    } else if (type.size >= 2) {
        row = search(integers[type.kind == 's'][__builtin_ctz(type.size) - 1], name);
        if (!row && type.size == 4) row = search(operations_bits32, name);
    }
    if (!row) fail(p, "unknown instruction");
    return row;
}

static Type signature_type(char letter, Type type) {
    if (letter == 'W') return (Type){type.kind, (uint8_t)(2 * type.size)};
    return letter == 'P' ? PREDICATE : letter == '4' ? BITS(4) : type;
}

static Slot apply(Parser *p, const char *name, Type type, Slot a, Slot b, Slot c) {
    const OperationRow *row = find_row(p, name, type);
    return compute(p, row->operation, signature_type(row->signature[0], type), a, b, c);
}

static Slot unary(Parser *p, Operation *operation, Type result, Slot a) {
    return compute(p, operation, result, a, SLOT_NONE, SLOT_NONE);
}

/* Makes the last operation round by an index into `roundings`, or to nearest if that is negative. */
static void set_rounding(Parser *p, int rounding) {
    if (rounding <= 0) return;
    Instruction *in = &p->program->code[p->program->length - 1];
    in->kind = KIND_COMPUTE_ROUNDED;
    in->mode = (uint8_t)rounding;
}

static Slot widen_float(Parser *p, Slot value, Type type) {
    return type.size == 8 ? value : unary(p, widen_float_operation(type.size), FLOAT64, value);
}

static Slot narrow_float(Parser *p, Slot value, Type type, int rounding) {
    if (type.size == 8) return value;
    value = unary(p, narrow_float_operation(type.size), type, value);
    set_rounding(p, rounding);
    return value;
}

static Slot saturate_float(Parser *p, Slot value, Type type) {
    return narrow_float(p, unary(p, saturate_float64, FLOAT64, widen_float(p, value, type)), type, 0);
}

static Slot saturate_integer(Parser *p, Slot value, Type from, Type to) {
    const Type wide = {from.kind, 8};
    const uint64_t largest = low_bits(8 * to.size - (to.kind == 's'));
    value = resize(p, value, from, 8);
    if (from.kind == 's')
        value = apply(p, "max", wide, value, constant(to.kind == 's' ? ~largest : 0, wide), SLOT_NONE);
    if (from.kind != 's' || to.size < 8)
        value = apply(p, "min", wide, value, constant(largest, wide), SLOT_NONE);
    return resize(p, value, wide, to.size);
}

static Slot integer_to_float(Parser *p, Slot value, Type from, Type to, int rounding) {
    const bool fits_s32 = from.size < 4 || (from.size == 4 && from.kind == 's');
    const Type wide = {from.size < 8 ? 's' : from.kind, fits_s32 ? 4 : 8};
    const Type first = to.size == 2 ? FLOAT64 : to; /* inexact only far beyond the range of a half */
    value = unary(p, integer_to_float_operation(wide, first.size), first, resize(p, value, from, wide.size));
    set_rounding(p, rounding);
    return to.size == 2 ? narrow_float(p, value, to, rounding) : value;
}

/* `value` is a float64 that holds a whole number. */
static Slot float_to_integer(Parser *p, Slot value, Type from, Type to) {
    const Type wide = {to.kind, to.size < 4 ? 4 : to.size};
    uint64_t for_nan = from.size == 8 || to.size == 8 ? UINT64_C(1) << (8 * to.size - 1) : 0;
    if (to.kind == 's') for_nan = -for_nan;
    value = compute(p, float_to_integer_operation(wide), wide, value, constant(for_nan, wide), SLOT_NONE);
    return to.size < 4 ? saturate_integer(p, value, wide, to) : value;
}

static void decode_convert_pair(Parser *p) {
    const Statement *s = &p->statement;
    const int rounding = take_one_of(p, roundings);
    require(p, 1, 3);
    Slot halves[2];
    for (int i = 0; i < 2; i++) {
        const Slot wide = widen_float(p, source(p, &s->operands[2 - i], s->types[0]), s->types[0]);
        halves[i] = narrow_float(p, wide, (Type){'f', 2}, rounding);
    }
    const Slot pair = compute(p, join_operation(2), BITS(4), halves[0], halves[1], SLOT_NONE);
    assign(p, destination(p, &s->operands[0]), pair, BITS(4));
}

static void decode_convert(Parser *p) {
    static const char *const to_whole[] = {"rni", "rzi", "rmi", "rpi", NULL};
    static Operation *const rounders[] = {whole_nearest, whole_to_zero, whole_down, whole_up};
    const Statement *s = &p->statement;
    require(p, 2, 2);
    const Type to = s->types[0], from = s->types[1];
    const int rounding = take_one_of(p, roundings), whole = take_one_of(p, to_whole);
    const bool saturate = take(p, "sat");
    Slot value = source(p, &s->operands[1], from);
    if (from.kind == 'f') {
        value = widen_float(p, value, from);
        if (whole >= 0) value = unary(p, rounders[whole], FLOAT64, value);
        value = to.kind == 'f' ? narrow_float(p, value, to, rounding) : float_to_integer(p, value, from, to);
    } else if (to.kind == 'f') {
        value = integer_to_float(p, value, from, to, rounding);
    } else {
        value = saturate ? saturate_integer(p, value, from, to) : resize(p, value, from, to.size);
    }
    if (saturate && to.kind == 'f') value = saturate_float(p, value, to);
    assign(p, destination(p, &s->operands[0]), value, to);
}

static Slot pack(Parser *p, const Operand *items, int count, Type type) {
    if (count == 1) return source(p, items, type);
    const Type half = BITS(type.size / 2);
    const Slot low = pack(p, items, count / 2, half), high = pack(p, items + count / 2, count / 2, half);
    return compute(p, join_operation(half.size), type, low, high, SLOT_NONE);
}

static void unpack(Parser *p, const Operand *items, int count, Slot value, Type type) {
    const Type half = BITS(type.size / 2);
    if (count == 1) {
        assign(p, destination(p, items), value, type);
        return;
    }
    unpack(p, items, count / 2, resize(p, value, type, half.size), half);
    unpack(p, items + count / 2, count / 2, unary(p, high_half_operation(half.size), half, value), half);
}

static void decode_move(Parser *p) {
    require(p, 1, 2);
    const Type type = p->statement.types[0];
    const Operand *to = &p->statement.operands[0], *from = to + 1;
    const int count = to->count + from->count;
    if (count > type.size || (count & (count - 1))) fail(p, "unknown instruction");
    const Slot value = from->count ? pack(p, from->items, from->count, type) : source(p, from, type);
    unpack(p, to->count ? to->items : to, to->count ? to->count : 1, value, type);
}

/* setp and set: a comparison, then perhaps a Boolean operation with a further predicate. */
static void decode_compare(Parser *p, bool gives_number) {
    static const char *const connectives[] = {"and", "or", "xor", NULL};
    static const char *const comparisons[] = {"eq",  "ne",  "lt",  "le",  "gt",  "ge",  "lo",
                                              "ls",  "hi",  "hs",  "equ", "neu", "ltu", "leu",
                                              "gtu", "geu", "num", "nan", NULL};
    const Statement *s = &p->statement;
    const int connective = take_one_of(p, connectives), comparison = take_one_of(p, comparisons);
    require(p, gives_number ? 2 : 1, connective < 0 ? 3 : 4);
    if (comparison < 0) fail(p, "unknown instruction");
    const Type type = s->types[gives_number];
    const Slot a = source(p, &s->operands[1], type), b = source(p, &s->operands[2], type);
    Slot result = apply(p, comparisons[comparison], type, a, b, SLOT_NONE);
    const Slot second = s->operands[0].second;
    Slot opposite = second ? unary(p, predicate_not, PREDICATE, result) : SLOT_NONE;
    if (connective >= 0) {
        const Slot other = source(p, &s->operands[3], PREDICATE);
        if (second) opposite = apply(p, connectives[connective], PREDICATE, opposite, other, SLOT_NONE);
        result = apply(p, connectives[connective], PREDICATE, result, other, SLOT_NONE);
    }
    const Type to = gives_number ? s->types[0] : PREDICATE;
    if (gives_number) {
        if (to.size != 4) fail(p, "unknown instruction");
        const Slot truth = constant(to.kind == 'f' ? 0x3f800000 : UINT32_MAX, to);
        result = apply(p, "selp", to, truth, constant(0, to), result);
    }
    assign(p, destination(p, &s->operands[0]), result, to);
    assign(p, second, opposite, PREDICATE);
}

static void decode_select_by_sign(Parser *p) {
    const Statement *s = &p->statement;
    require(p, 2, 4);
    const Type type = s->types[0], tested = s->types[1];
    const Slot first =
        apply(p, "ge", tested, source(p, &s->operands[3], tested), constant(0, tested), SLOT_NONE);
    const Slot a = source(p, &s->operands[1], type), b = source(p, &s->operands[2], type);
    assign(p, destination(p, &s->operands[0]), apply(p, "selp", type, a, b, first), type);
}

/* add.cc, addc, sub.cc, subc, mad.cc and madc. The carry flag is one more predicate of the function. */
static void decode_carry_chain(Parser *p, bool carry_in, bool carry_out) {
    const Statement *s = &p->statement;
    const bool multiplies = s->name.text[0] == 'm', subtracts = s->name.text[0] == 's';
    require(p, 1, multiplies ? 4 : 3);
    const Type type = s->types[0];
    Slot a = source(p, &s->operands[1], type), b = source(p, &s->operands[2], type);
    if (multiplies) {
        take(p, "lo");
        a = apply(p, take(p, "hi") ? "mul.hi" : "mul.lo", type, a, b, SLOT_NONE);
        b = source(p, &s->operands[3], type);
    }
    const Slot before = carry_in ? p->carry : constant(0, PREDICATE);
    const Slot after = carry_out ? apply(p, subtracts ? "borrow" : "carry", type, a, b, before) : SLOT_NONE;
    assign(p, destination(p, &s->operands[0]), apply(p, subtracts ? "subc" : "addc", type, a, b, before),
           type);
    if (carry_out) assign(p, p->carry, after, PREDICATE);
}

/* Takes the opcode and all remaining modifiers as the name of a row in a table of operations. */
static const OperationRow *take_row(Parser *p, Type type) {
    Statement *s = &p->statement;
    char name[64];
    size_t length = 0;
    for (int i = -1; i < s->modifier_count; i++) {
        const Token part = i < 0 ? s->name : s->modifiers[i];
        if (length + part.length >= sizeof name) fail(p, "unknown instruction");
        memcpy(name + length, part.text, part.length);
        length += part.length;
        name[length++] = i + 1 < s->modifier_count ? '.' : '\0';
    }
    s->modifier_count = 0;
    return find_row(p, name, type);
}

static void decode_simple(Parser *p) {
    const Statement *s = &p->statement;
    const Type type = s->types[0];
    const int rounding = take_one_of(p, roundings);
    const bool saturate = type.kind == 'f' && take(p, "sat");
    const bool contractible =
        token_is(s->name, "add") || token_is(s->name, "sub") || token_is(s->name, "mul");
    const OperationRow *row = take_row(p, type);
    if (type.kind == 'f' && rounding < 0 && contractible)
        fail(p, "without a rounding mode, ptxas may fuse this into an FMA: compile with --fmad=false");
    const int inputs = (int)strlen(row->signature) - 1;
    require(p, 1, inputs + 1);
    Slot in[4] = {SLOT_NONE};
    for (int i = 0; i < inputs; i++)
        in[i] = source(p, &s->operands[i + 1], signature_type(row->signature[i + 1], type));
    const Type result = signature_type(row->signature[0], type);
    Slot value = compute(p, row->operation, result, in[0], in[1], in[2]);
    p->program->code[p->program->length - 1].in[3] = in[3];
    set_rounding(p, rounding);
    if (saturate) value = saturate_float(p, value, type);
    assign(p, destination(p, &s->operands[0]), value, result);
}

bool decode_arithmetic(Parser *p) {
    const Token name = p->statement.name;
    if (!p->statement.type_count) return false;
    const bool carry_in = token_is(name, "addc") || token_is(name, "subc") || token_is(name, "madc");
    const bool carry_out = take(p, "cc");
    if (carry_in || carry_out)
        decode_carry_chain(p, carry_in, carry_out);
    else if (token_is(name, "mov"))
        decode_move(p);
    else if (token_is(name, "cvt") && take(p, "f16x2"))
        decode_convert_pair(p);
    else if (token_is(name, "cvt"))
        decode_convert(p);
    else if (token_is(name, "setp") || token_is(name, "set"))
        decode_compare(p, token_is(name, "set"));
    else if (token_is(name, "slct"))
        decode_select_by_sign(p);
    else
        decode_simple(p);
    return true;
}
