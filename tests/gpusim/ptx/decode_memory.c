/* Decodes loads, stores, atomics and address conversions. */
#include "engine/operations.h"
#include "ptx/parser.h"

#include <string.h>

const char *const merge_names[] = {"add",  "min", "max", "and", "or", "xor",
                                   "exch", "cas", "inc", "dec", NULL};

static Space take_space(Parser *p) {
    static const char *const names[] = {"global",      "shared",       "local",       "const", "param",
                                        "shared::cta", "param::entry", "param::func", NULL};
    static const Space spaces[] = {SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONST,
                                   SPACE_PARAM,  SPACE_SHARED, SPACE_PARAM, SPACE_PARAM};
    const int found = take_one_of(p, names);
    return found < 0 ? SPACE_GENERIC : spaces[found];
}

/* Drops cache hints and scopes, which change no value. Returns whether the access is a strong one. */
static bool take_ordering(Parser *p) {
    // clang-format off
    static const char *const hints[] = {
        "nc", "volatile", "weak", "cta", "gpu", "sys", "sc", "gl", "ca", "cg", "cs", "lu", "cv", "wb", "wt",
        "L1::evict_normal", "L1::evict_first", "L1::evict_last", "L1::no_allocate",
        "L2::64B", "L2::128B", "L2::256B", NULL};
    // clang-format on
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel", NULL};
    while (take_one_of(p, hints) >= 0) continue;
    return take_one_of(p, orders) >= 0;
}

/* Starts an access. Its address is a 64-bit slot plus an offset, or a named parameter plus an offset. */
static Instruction begin_access(Parser *p, Kind kind, const Operand *address) {
    const Type type = p->statement.types[0];
    const Space space = take_space(p);
    Instruction access = {.kind = (uint8_t)kind, .space = (uint8_t)space, .type = type, .count = 1};
    access.mode = take_ordering(p) ? ACCESS_RELAXED : ACCESS_PLAIN;
    if (!type.size) fail(p, "unknown instruction");
    const Variable *named = address->variable;
    if (named && space == SPACE_PARAM && address->bits < named->size) {
        access.variable = named;
        access.offset = (int64_t)address->bits;
    } else if (named && space == SPACE_GENERIC && named->space != SPACE_GLOBAL) {
        access.in[0] =
            constant((variable_address(p, address->variable) | WINDOW_TAG) + address->bits, BITS(8));
    } else {
        access.in[0] = source(p, address, BITS(8));
        if (address->kind == OPERAND_REGISTER) access.offset = (int64_t)address->bits;
    }
    return access;
}

static void emit_access(Parser *p, const Instruction *access) {
    Instruction *in = emit(p, access->kind);
    in->space = access->space;
    in->mode = access->mode;
    in->type = access->type;
    in->count = access->count;
    in->variable = access->variable;
    in->offset = access->offset;
    memcpy(in->in, access->in, sizeof in->in);
    memcpy(in->out, access->out, sizeof in->out);
}

/* Emits a load or store of `items`. A wider register is filled through a narrow one. */
static void emit_elements(Parser *p, Instruction access, const Operand *items) {
    const bool load = access.kind == KIND_LOAD;
    for (int k = 0; k < access.count; k++) {
        if (!load) {
            access.in[1 + k] = source(p, &items[k], access.type);
            continue;
        }
        const Slot target = destination(p, &items[k]);
        access.out[k] = p->register_sizes[target] == access.type.size ? target : new_register(p, access.type);
    }
    emit_access(p, &access);
    for (int k = 0; load && k < access.count; k++)
        if (access.out[k] != items[k].slot) assign(p, items[k].slot, access.out[k], access.type);
}

static void decode_load_or_store(Parser *p, Kind kind) {
    static const char *const vectors[] = {"v2", "v4", "v8", NULL};
    require(p, 1, 2);
    const Operand *operands = p->statement.operands, *values = &operands[kind == KIND_STORE];
    const int count = 1 << (take_one_of(p, vectors) + 1);
    if (count != (values->kind == OPERAND_LIST ? values->count : 1)) fail(p, "unknown instruction");
    Instruction access = begin_access(p, kind, &operands[kind == KIND_LOAD]);
    access.count = (uint8_t)count;
    if (access.variable && (size_t)(access.offset + count * access.type.size) > access.variable->size)
        fail(p, "the access runs past the end of %s", access.variable->name);
    emit_elements(p, access, values->kind == OPERAND_LIST ? values->items : values);
}

static void decode_atomic(Parser *p, bool returns) {
    const int merge = take_one_of(p, merge_names), values = merge == MERGE_COMPARE_SWAP ? 2 : 1;
    require(p, 1, returns + 1 + values);
    const Operand *operands = p->statement.operands;
    Instruction access = begin_access(p, KIND_ATOMIC, &operands[returns]);
    if (merge < 0 || access.variable || (access.type.kind == 'f' && access.type.size < 4))
        fail(p, "unknown instruction");
    access.mode = (uint8_t)merge;
    for (int k = 1; k <= values; k++) access.in[k] = source(p, &operands[returns + k], access.type);
    if (returns) access.out[0] = destination(p, &operands[0]);
    emit_access(p, &access);
}

static void to_generic(OPERANDS) {
    for (int i = 0; i < WARP_SIZE; i++) d->u64[i] = (uint32_t)a->u64[i] | WINDOW_TAG;
}

/* An address from another space ends up in no window, so its use is reported. */
static void from_generic(OPERANDS) {
    for (int i = 0; i < WARP_SIZE; i++)
        d->u64[i] = (uint32_t)a->u64[i] & -(uint64_t)(a->u64[i] >> 32 == WINDOW_TAG >> 32);
}

static void decode_address_conversion(Parser *p) {
    require(p, 1, 2);
    const Operand *operands = p->statement.operands;
    Operation *operation = take(p, "to") ? from_generic : to_generic;
    Slot value = source(p, &operands[1], BITS(8));
    if (take_space(p) != SPACE_GLOBAL) value = compute(p, operation, BITS(8), value, SLOT_NONE, SLOT_NONE);
    assign(p, destination(p, &operands[0]), value, BITS(8));
}

bool decode_memory(Parser *p) {
    const Token name = p->statement.name;
    if (token_is(name, "ld") || token_is(name, "ldu"))
        decode_load_or_store(p, KIND_LOAD);
    else if (token_is(name, "st"))
        decode_load_or_store(p, KIND_STORE);
    else if (token_is(name, "atom") || token_is(name, "red"))
        decode_atomic(p, token_is(name, "atom"));
    else if (token_is(name, "cvta"))
        decode_address_conversion(p);
    else if (token_is(name, "membar") || token_is(name, "fence"))
        take_ordering(p); /* memory here is sequentially consistent */
    else
        return false;
    return true;
}
