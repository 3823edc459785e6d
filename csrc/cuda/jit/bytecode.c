#include "cuda/jit/bytecode.h"

#include "core/faults.h"
#include "cuda/jit/instructions.h"

_Static_assert(IB_INTERPRETER_OPERANDS == IB_MAX_OPERANDS && IB_INTERPRETER_SCALARS == IB_MAX_SCALARS,
               "it has room for any plan's");

/* The types that the interpreter computes in. An op on narrower integers is one on int64, and then a cast
 * that wraps or finds the overflow. */
static const ib_dtype working_types[] = {IB_b8, IB_i64, IB_u64, IB_f16, IB_f32, IB_f64};
#define WORKING_TYPES 6
#define REAL_TYPES IB_c64

static int working_index(ib_dtype type) {
    for (int w = 0; w < WORKING_TYPES; w++)
        if (working_types[w] == type) return w;
    return 1;
}

static int cast_code(int from, ib_dtype to) { return IB_CODE_GENERATED + from * REAL_TYPES + (int)to; }
static int op_code(ib_op op, int working) {
    return cast_code(WORKING_TYPES, 0) + (int)op * WORKING_TYPES + working;
}

static bool has_op(ib_op op, ib_dtype type) {
    const bool divides = op == IB_OP_floor_divide || op == IB_OP_remainder || op == IB_OP_fmod;
    const bool is_rare = op == IB_OP_gcd || op == IB_OP_lcm || op == IB_OP_hypot || op == IB_OP_nextafter ||
                         op == IB_OP_spacing || op == IB_OP_byteswap || op == IB_OP_complex;
    return ib_op_has_type(op, type) && !ib_is_in_libm(op) && !is_rare && !(divides && ib_is_inexact(type)) &&
           op != IB_OP_where;
}

static void write_cast_case(FILE *out, int from, ib_dtype to) {
    const char *source = ib_dtypes[working_types[from]].tag, *target = ib_dtypes[to].tag;
    fprintf(out, " \\\n    case %d: ", cast_code(from, to));
    if (ib_is_integer(to))
        fprintf(out, "met = IB_HOLDS(%s, %s, IB_READ_%s(a)) ? 0 : IB_FAULT_OVERFLOW; ", source, target,
                source);
    fprintf(out, "return ib_register(IB_CONVERT(%s, %s, IB_READ_%s(a)));", source, target, source);
}

static void write_call(FILE *out, const char *prefix, ib_op op, const char *tag) {
    fprintf(out, "%s%s_%s(IB_READ_%s(a)", prefix, ib_ops[op].name, tag, tag);
    fprintf(out, ib_ops[op].arity == 2 ? ", IB_READ_%s(b))" : ")", tag);
}

static void write_op_case(FILE *out, ib_op op, int working) {
    const ib_dtype type = working_types[working];
    fprintf(out, " \\\n    case %d:", op_code(op, working));
    if (ib_op_faults(op, type) & IB_INTEGER_FAULTS) {
        write_call(out, " met = ib_faults_", op, ib_dtypes[type].tag);
        fputc(';', out);
    }
    write_call(out, " return ib_register(ib_", op, ib_dtypes[type].tag);
    fputs(");", out);
}

/* Casts from bool and float16 go through the types that carry them (math/scalar/scalar.h). */
static ib_dtype carrier_of(ib_dtype type) { return type == IB_b8 ? IB_i64 : type == IB_f16 ? IB_f32 : type; }

static void write_cases(FILE *out, const ib_program *unused) {
    (void)unused;
    fputs("#define IB_WITHOUT_COMPLEX\n#define IB_GENERATED_CASES", out);
    for (int w = 0; w < WORKING_TYPES; w++) {
        const ib_dtype type = working_types[w];
        for (ib_dtype to = 0; to < REAL_TYPES; to++)
            if (carrier_of(type) == type || carrier_of(type) == to) write_cast_case(out, w, to);
        for (ib_op op = 0; op < IB_OP_COUNT; op++)
            if (has_op(op, type)) write_op_case(out, op, w);
    }
    fputc('\n', out);
}

const ib_kernel_file ib_interpreter_kernel = {
    .name = "interpreter.cu", .block_bits = IB_INTERPRETER_BLOCK_BITS, .write_definitions = write_cases};

/* Linear-scan register allocation, as the steps are written. */
typedef struct {
    ib_interpreter_args *own;
    const ib_program *program;
    uint32_t taken; /* bit r: register r holds a value that is still to be read */
    uint8_t register_of[IB_MAX_INSTRUCTIONS], last_use[IB_MAX_INSTRUCTIONS];
} translation;

/* A step past the limit is counted but not kept. */
static void emit(translation *t, ib_step step) {
    if (t->own->step_count < IB_INTERPRETER_STEPS) t->own->step[t->own->step_count] = step;
    t->own->step_count++;
}

/* Returns the step, changed to read the result that it has just written. */
static ib_step emit_first(translation *t, ib_step step, int code) {
    step.code = code;
    emit(t, step);
    step.a = step.result;
    return step;
}

static int load_code(ib_dtype type) {
    return IB_CODE_LOAD_U8 + (ib_size_of(type) == 8
                                  ? 6
                                  : 2 * ib_bits_for(ib_size_of(type)) + (ib_kind_of(type) == IB_KIND_SIGNED));
}

static uint64_t as_register(ib_scalar scalar, ib_dtype type) {
    const int spare_bits = 64 - 8 * ib_size_of(type);
    const uint64_t top = scalar.words[0] << spare_bits;
    return ib_kind_of(type) == IB_KIND_SIGNED ? (uint64_t)((int64_t)top >> spare_bits) : top >> spare_bits;
}

static void translate_cast(translation *t, ib_step step, ib_dtype from, ib_dtype to) {
    const ib_dtype carrier = carrier_of(from);
    if (carrier != from) step = emit_first(t, step, cast_code(working_index(from), carrier));
    if (carrier == from || carrier != to) emit_first(t, step, cast_code(working_index(carrier), to));
}

static bool translate_op(translation *t, ib_step step, const ib_instruction *instruction) {
    if (instruction->op == IB_OP_where) return emit_first(t, step, IB_CODE_WHERE), true;
    const ib_dtype type = ib_value_type(t->program, instruction->arg[instruction->arg_count - 1]);
    const int working = working_index(type);
    if (!has_op(instruction->op, working_types[working])) return false;
    step = emit_first(t, step, op_code(instruction->op, working));
    if (working_types[working] != type && instruction->type == type)
        emit_first(t, step, cast_code(working, type));
    return true;
}

/* `step` has its registers and its checks. Its result is in none of the registers that it reads. */
static bool translate(translation *t, ib_step step, const ib_instruction *instruction) {
    const ib_dtype type = instruction->type;
    const ib_dtype first_type = ib_value_type(t->program, instruction->arg[0]);
    const int store_code = IB_CODE_STORE_8 + ib_bits_for(ib_size_of(type));
    switch ((ib_instruction_kind)instruction->kind) {
    case IB_LOAD:
    case IB_GATHER: step.code = load_code(type); break;
    case IB_INDEX: step.code = IB_CODE_ADDRESS; break;
    case IB_SCALAR:
        t->own->scalar[step.slot].words[0] = as_register(t->own->scalar[step.slot], type);
        step.code = IB_CODE_SCALAR;
        break;
    case IB_OFFSET:
        step.code =
            ib_kind_of(first_type) == IB_KIND_SIGNED ? IB_CODE_SIGNED_OFFSET : IB_CODE_UNSIGNED_OFFSET;
        break;
    case IB_CHECK: step.code = IB_CODE_CHECK; break;
    case IB_CAST: return translate_cast(t, step, first_type, type), true;
    case IB_APPLY: return translate_op(t, step, instruction);
    case IB_PUT:
        emit(t, (ib_step){.code = IB_CODE_LOAD_64, .slot = step.slot - 1, .result = step.result});
        step.b = step.result;
        step.code = store_code;
        break;
    case IB_STORE: step.code = store_code; break;
    default: return false;
    }
    emit(t, step);
    return true;
}

bool ib_write_bytecode(ib_interpreter_args *own, const ib_plan *plan) {
    const ib_program *program = plan->program;
    if (ib_program_checks(program) > UINT8_MAX) return false;
    translation t = {.own = own, .program = program, .taken = 1};
    for (int i = 0; i < program->count; i++) {
        if (program->code[i].type >= REAL_TYPES) return false;
        for (int k = 0; k < program->code[i].arg_count; k++) t.last_use[program->code[i].arg[k]] = (uint8_t)i;
    }
    memcpy(own->scalar, plan->scalars, (size_t)plan->scalar_count * sizeof(ib_scalar));
    own->step_count = 0;
    for (int i = 0; i < program->count; i++) {
        const ib_instruction *instruction = &program->code[i];
        uint8_t reads[3] = {0};
        for (int k = 0; k < instruction->arg_count; k++) reads[k] = t.register_of[instruction->arg[k]];
        const uint8_t result = t.register_of[i] = (uint8_t)__builtin_ctz(~t.taken);
        const ib_step step = {.slot = instruction->slot,
                              .checks = instruction->checks,
                              .site = instruction->checks ? __builtin_ctz(ib_fault_site(program, i)) : 0,
                              .result = result,
                              .a = reads[0],
                              .b = reads[1],
                              .c = reads[2]};
        if (result >= IB_INTERPRETER_REGISTERS || !translate(&t, step, instruction)) return false;
        if (t.last_use[i]) t.taken |= 1u << result;
        for (int k = 0; k < instruction->arg_count; k++)
            if (t.last_use[instruction->arg[k]] == i) t.taken &= ~(1u << reads[k]);
    }
    return own->step_count <= IB_INTERPRETER_STEPS;
}
