#include "cuda/jit/instructions.h"

#include "core/faults.h"

/* NVRTC's time grows faster than a kernel's length. Beyond this many copies, long ops become calls. */
#define MOST_INLINED_LONG_OPS 48
#define SPECIAL_LENGTH 4 /* a special function counts as this many */

/* The special functions count too: they are built on it. */
static const bool in_libm[IB_OP_COUNT] = {
#define IB_OP(name, ...) [IB_OP_##name] = true,
#include "math/libm.def"
#include "math/special.def"
#undef IB_OP
};

static bool is_long_op(const ib_instruction *instruction) {
    static const bool divides_or_roots[IB_OP_COUNT] = {
        [IB_OP_divide] = true,    [IB_OP_reciprocal] = true, [IB_OP_floor_divide] = true,
        [IB_OP_remainder] = true, [IB_OP_fmod] = true,       [IB_OP_gcd] = true,
        [IB_OP_lcm] = true,       [IB_OP_sqrt] = true,       [IB_OP_hypot] = true};
    return instruction->kind == IB_APPLY && (in_libm[instruction->op] || divides_or_roots[instruction->op] ||
                                             ib_kind_of(instruction->type) == IB_KIND_COMPLEX);
}

static void write_arguments(FILE *out, const ib_instruction *instruction, const char *suffix) {
    for (int k = 0; k < instruction->arg_count; k++)
        fprintf(out, "%sv%d%s", k ? ", " : "", instruction->arg[k], suffix);
}

/* A scatter kernel decides for itself what becomes of the term. */
static void write_put(FILE *out, const ib_instruction *sink, ib_primitive primitive) {
    const char *own = ib_dtypes[sink->type].tag;
    if (primitive == IB_SCATTER) {
        fprintf(out, "state.term = v%d[0];", sink->arg[0]);
        return;
    }
    fprintf(out, "IB_EACH_THERE { ib_%s &x = *(ib_%s *)ib_moved(args, at, %d, k); ", own, own, sink->slot);
    fprintf(out, sink->kind == IB_PUT ? "x = v%d[k]; }" : "x = ib_checked_update(args, x, v%d[k]); }",
            sink->arg[0]);
}

static void write_update_check(FILE *out, const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    const char *own = ib_dtypes[sink->type].tag, *working = ib_value_tag(program, sink->arg[0]);
    const char *op = ib_ops[sink->op].name,
               *arguments = ib_ops[sink->op].arity == 2 ? "(wide, term)" : "(wide)";
    fprintf(out, "const ib_%s wide = IB_CONVERT(%s, %s, x); ", working, own, working);
    fprintf(out, "uint32_t met = ib_faults_%s_%s%s; ", op, working, arguments);
    if (ib_is_integer(sink->type))
        fprintf(out, "if (!IB_HOLDS(%s, %s, ib_%s_%s%s)) met |= IB_FAULT_OVERFLOW; ", working, own, op,
                working, arguments);
    fprintf(out, "ib_raise(args, met & %du, %uu); ", sink->checks,
            ib_fault_site(program, program->count - 1));
}

static void write_update(FILE *out, const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    const ib_dtype type = ib_value_type(program, sink->arg[0]);
    const char *own = ib_dtypes[sink->type].tag, *working = ib_dtypes[type].tag;
    fprintf(out, "IB_INLINE ib_%s ib_updated(ib_%s x, ib_%s term) { ", own, own, working);
    fprintf(out, "return IB_CONVERT(%s, %s, ib_%s_%s(IB_CONVERT(%s, %s, x)",
            ib_dtypes[ib_op_result_type(sink->op, type)].tag, own, ib_ops[sink->op].name, working, own,
            working);
    fputs(ib_ops[sink->op].arity == 2 ? ", term)); }\n" : ")); }\n", out);
    fprintf(out, "IB_INLINE ib_%s ib_checked_update(const ib_args &args, ib_%s x, ib_%s term) { ", own, own,
            working);
    if (sink->checks) write_update_check(out, program);
    fputs("return ib_updated(x, term); }\n", out);
    const ib_op join = ib_joining_op(program);
    if (join != IB_OP_COUNT) fprintf(out, "#define IB_JOIN ib_%s_%s\n", ib_ops[join].name, working);
}

/* Whether a value is a computed integer of under 64 bits that is used for more than a store. */
static bool needs_barrier(const ib_program *program, int value) {
    const ib_instruction *maker = &program->code[value];
    if (maker->kind != IB_APPLY && maker->kind != IB_CAST) return false;
    if (!ib_is_integer(maker->type) || ib_size_of(maker->type) == sizeof(int64_t)) return false;
    for (const ib_instruction *user = maker + 1; user < program->code + program->count; user++)
        if (user->kind != IB_STORE && memchr(user->arg, value, user->arg_count)) return true;
    return false;
}

/* A call of one of math/offsets.h's functions for element k of an IB_OFFSET. */
static void write_on_axis(FILE *out, const ib_program *program, int i, const char *function) {
    const int index = program->code[i].arg[0];
    const bool is_signed = ib_kind_of(ib_value_type(program, index)) == IB_KIND_SIGNED;
    fprintf(out, "%s(ib_position(v%d[k], %d, axis%d), axis%d)", function, index, is_signed, i, i);
}

/* An expression for the faults that instruction i meets at element k. */
static void write_faults(FILE *out, const ib_program *program, int i, bool calls) {
    const ib_instruction *step = &program->code[i];
    const char *tag = ib_value_tag(program, i);
    if (step->kind == IB_CHECK) {
        fprintf(out, "v%d[k] ? 0 : %d", step->arg[0], step->checks);
    } else if (step->kind == IB_OFFSET) {
        write_on_axis(out, program, i, "ib_is_on_axis");
        fputs(" ? 0 : IB_FAULT_INDEX", out);
    } else if (ib_is_inexact(step->type)) {
        fprintf(out, "ib_float_faults(ib_class_%s(v%d[k]), %u", tag, i, ib_assumed_class(step));
        for (int k = 0; k < step->arg_count; k++)
            if (ib_is_inexact(ib_value_type(program, step->arg[k])))
                fprintf(out, " | ib_class_%s(v%d[k])", ib_value_tag(program, step->arg[k]), step->arg[k]);
        fputc(')', out);
    } else if (step->kind == IB_CAST) {
        fprintf(out, "IB_HOLDS(%s, %s, v%d[k]) ? 0 : IB_FAULT_OVERFLOW", ib_value_tag(program, step->arg[0]),
                tag, step->arg[0]);
    } else {
        fprintf(out, calls && is_long_op(step) ? "ib_called<ib_faults_%s_%s>(" : "ib_faults_%s_%s(",
                ib_ops[step->op].name, tag);
        write_arguments(out, step, "[k]");
        fputc(')', out);
    }
}

/* A branch to an atomic after each check would keep the gathers behind it from being in flight together. */
static bool raises_at_end(const ib_program *program) { return ib_program_has(program, IB_GATHER); }

static void write_check(FILE *out, const ib_program *program, int i, bool calls) {
    /* An element that does not exist loads the first again, but has an index and a history of its own. */
    const bool differs = ib_program_has(program, IB_INDEX) || ib_program_has(program, IB_DRAW) ||
                         ib_program_has(program, IB_RUNNING);
    fprintf(out, " { uint32_t met = 0; %s met |= ", differs ? "IB_EACH_THERE" : "IB_EACH");
    write_faults(out, program, i, calls);
    fprintf(out,
            raises_at_end(program) ? "; if (met &= %du) faults |= met | %uu; }"
                                   : "; ib_raise(args, met & %du, %uu); }",
            program->code[i].checks, ib_fault_site(program, i));
}

static void write_instruction(FILE *out, const ib_program *program, int i, ib_primitive primitive,
                              bool calls) {
    const ib_instruction *instruction = &program->code[i];
    const char *tag = ib_value_tag(program, i);
    const uint8_t *arg = instruction->arg;
    const int slot = instruction->slot;
    fputs("    ", out);
    if (instruction->kind < IB_CHECK) fprintf(out, "ib_%s v%d[IB_PACK]; ", tag, i);
    switch ((ib_instruction_kind)instruction->kind) {
    case IB_LOAD: fprintf(out, "ib_load(v%d, args, at, %d);", i, slot); break;
    case IB_SCALAR: fprintf(out, "IB_EACH v%d[k] = ib_read_scalar<ib_%s>(args, %d);", i, tag, slot); break;
    case IB_INDEX: fprintf(out, "IB_EACH v%d[k] = ib_index(args, at, %d, k);", i, slot); break;
    case IB_OFFSET:
        fprintf(out, "const auto axis%d = ib_read_scalar<ib_table_axis>(args, %d); IB_EACH v%d[k] = ", i,
                slot, i);
        write_on_axis(out, program, i, "ib_offset_of");
        fputc(';', out);
        break;
    case IB_GATHER:
        fprintf(out, "%s(v%d, args, at, %d%s", instruction->op ? "ib_look_up" : "ib_gather", i, slot,
                instruction->arg_count ? ", " : "");
        write_arguments(out, instruction, "");
        fputs(");", out);
        break;
    case IB_RUNNING:
        if (primitive == IB_BLOCK_SCAN) {
            fprintf(out, "state.exchange(&ib_parts::v%d, v%d, v%d);", i, i, arg[0]);
            break;
        }
        fprintf(out,
                "IB_EACH v%d[k] = state.v%d = k || state.started ? ib_%s_%s(state.v%d, v%d[k]) : v%d[k];", i,
                i, ib_ops[instruction->op].name, tag, i, arg[0], arg[0]);
        break;
    case IB_CAST:
        fprintf(out, "IB_EACH v%d[k] = IB_CONVERT(%s, %s, v%d[k]);", i, ib_value_tag(program, arg[0]), tag,
                arg[0]);
        break;
    case IB_APPLY:
        fprintf(out,
                calls && is_long_op(instruction) ? "IB_EACH v%d[k] = ib_called<ib_%s_%s>("
                                                 : "IB_EACH v%d[k] = ib_%s_%s(",
                i, ib_ops[instruction->op].name, ib_value_tag(program, arg[instruction->arg_count - 1]));
        write_arguments(out, instruction, "[k]");
        fputs(");", out);
        break;
    case IB_DRAW:
        fprintf(out, "ib_draw(v%d, args, at, %d%s", i, slot, instruction->arg_count ? ", " : "");
        write_arguments(out, instruction, "");
        fputs(");", out);
        break;
    case IB_STORE:
        if (primitive == IB_SCAN) fprintf(out, "if (args.row.stride[%d] || state.ends) ", slot);
        if (primitive == IB_BLOCK_SCAN) fputs("if (state.stores) ", out);
        fprintf(out, "ib_store(v%d, args, at, %d);", arg[0], slot);
        break;
    case IB_PUT:
    case IB_UPDATE: write_put(out, instruction, primitive); break;
    case IB_YIELD:
        fputs("state.yield(at, ", out);
        write_arguments(out, instruction, "");
        fputs(");", out);
        break;
    case IB_FOLD: fprintf(out, "state.add(v%d, at);", arg[0]); break;
    case IB_TERM:
        fprintf(out, "state.template add<%d>(", slot);
        write_arguments(out, instruction, "");
        fputs(", at);", out);
        break;
    case IB_ERROR: fprintf(out, "state.add_errors(v%d, at);", arg[0]); break;
    case IB_ENTRY: fprintf(out, "state.add_entries(%d, v%d, at);", slot, arg[0]); break;
    case IB_COUNT: fprintf(out, "IB_EACH_THERE state.count += v%d[k] != 0;", arg[0]); break;
    case IB_CHECK:
    case IB_EXPORT:
    case IB_SUM: break;
    case IB_STATISTIC:
        if (i < program->count - 1) break;
        fputs("state.take(", out);
        write_arguments(out, instruction, "");
        fputs(");", out);
        break;
    }
    if (instruction->checks && instruction->kind != IB_UPDATE) write_check(out, program, i, calls);
    if (needs_barrier(program, i)) fprintf(out, " ib_optimisation_barrier(v%d, args);", i);
    fputc('\n', out);
}

bool ib_is_in_libm(ib_op op) { return in_libm[op]; }

static bool is_special(ib_op op) { return ib_ops[op].rule == IB_RULE_SPECIAL; }

static bool has_op(const ib_program *program, bool (*is_wanted)(ib_op)) {
    for (int i = 0; i < program->count; i++) {
        const ib_instruction_kind kind = program->code[i].kind;
        if ((kind == IB_APPLY || kind == IB_RUNNING || kind == IB_UPDATE) && is_wanted(program->code[i].op))
            return true;
    }
    return false;
}

bool ib_uses_libm(const ib_program *program) { return has_op(program, ib_is_in_libm); }
bool ib_uses_special(const ib_program *program) { return has_op(program, is_special); }

static bool is_too_long_to_inline(const ib_program *program, int pack) {
    int copies = 0;
    for (int i = 0; i < program->count; i++) {
        const ib_instruction *step = &program->code[i];
        if (is_long_op(step))
            copies += pack * (step->kind == IB_APPLY && is_special(step->op) ? SPECIAL_LENGTH : 1);
    }
    return copies > MOST_INLINED_LONG_OPS;
}

void ib_write_instructions(FILE *out, const ib_program *program, ib_kernel_shape shape) {
    if (ib_program_has(program, IB_UPDATE)) write_update(out, program);
    const bool calls = is_too_long_to_inline(program, shape.pack);
    if (calls)
        fputs("template <auto op, class... T> IB_RARE auto ib_called(T... x) { return op(x...); }\n", out);
    fputs("template <class State>\nIB_INLINE void ib_program(const ib_args &args, const ib_place &at, State "
          "&state) {\n",
          out);
    const bool collects = raises_at_end(program) && ib_program_checks(program);
    if (collects) fputs("    uint32_t faults = 0;\n", out);
    /* Loads come first, so that all are in flight before any is waited for. */
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_LOAD) write_instruction(out, program, i, shape.primitive, calls);
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind != IB_LOAD) write_instruction(out, program, i, shape.primitive, calls);
    fputs(collects ? "    ib_raise(args, faults, 0);\n}\n" : "}\n", out);
}
