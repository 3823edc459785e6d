/* Writes a program as CUDA: one line for each instruction, between the hand-written files in kernels/.
 * Only numbers and names from the library's own tables go into it. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include "cuda/kernel.h"

static const char *tag_of(const ib_program *program, int value) {
    return ib_dtypes[ib_value_type(program, value)].tag;
}

static void write_arguments(FILE *out, const ib_instruction *instruction, const char *suffix) {
    for (int k = 0; k < instruction->arg_count; k++)
        fprintf(out, "%sv%d%s", k ? ", " : "", instruction->arg[k], suffix);
}

static void write_instruction(FILE *out, const ib_program *program, int i) {
    const ib_instruction *instruction = &program->code[i];
    const char *tag = tag_of(program, i);
    const uint8_t *arg = instruction->arg;
    const int slot = instruction->slot;
    fputs("    ", out);
    if (instruction->kind < IB_CHECK) fprintf(out, "ib_%s v%d[IB_PACK]; ", tag, i);
    switch ((ib_instruction_kind)instruction->kind) {
    case IB_LOAD: fprintf(out, "ib_load(v%d, args, at, %d);", i, slot); break;
    case IB_SCALAR: fprintf(out, "IB_EACH v%d[k] = ib_read_scalar<ib_%s>(args, %d);", i, tag, slot); break;
    case IB_INDEX: fprintf(out, "IB_EACH v%d[k] = ib_index(at, %d, k);", i, slot); break;
    case IB_CAST:
        fprintf(out, "IB_EACH v%d[k] = IB_CONVERT(%s, %s, v%d[k]);", i, tag_of(program, arg[0]), tag, arg[0]);
        break;
    case IB_APPLY:
        fprintf(out, "IB_EACH v%d[k] = ib_%s_%s(", i, ib_ops[instruction->op].name,
                tag_of(program, arg[instruction->arg_count - 1]));
        write_arguments(out, instruction, "[k]");
        fputs(");", out);
        break;
    case IB_DRAW:
        fprintf(out, "ib_draw_%s(v%d, args, at, %d%s", ib_samplers[instruction->op].name, i, slot,
                instruction->arg_count ? ", " : "");
        write_arguments(out, instruction, "");
        fputs(");", out);
        break;
    case IB_CHECK: fprintf(out, "ib_check(v%d, args, at, %d);", arg[0], instruction->op); break;
    case IB_STORE: fprintf(out, "ib_store(v%d, args, at, %d);", arg[0], slot); break;
    case IB_FOLD: fprintf(out, "reducer.add(v%d, at);", arg[0]); break;
    case IB_SUM:
        for (int k = 0; k < instruction->arg_count; k++) fprintf(out, "reducer.add(v%d, at); ", arg[k]);
        break;
    }
    fputc('\n', out);
}

static void write_reducer(FILE *out, const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    fprintf(out, "#define IB_TERM_TAG %s\n#define IB_RESULT_TAG %s\n#define IB_RESULT_OPERAND %d\n",
            tag_of(program, sink->arg[0]), ib_dtypes[sink->type].tag, sink->slot);
    if (sink->kind == IB_SUM) {
        fputs("#include \"cuda/kernels/sum.cuh\"\n", out);
        return;
    }
    const char *tag = tag_of(program, sink->arg[1]);
    fprintf(out, "#define IB_FOLD_TAG %s\n#define IB_FOLD_OP ib_%s_%s\n#define IB_FOLD_IDENTITY %d\n", tag,
            ib_ops[sink->op].name, tag, program->code[sink->arg[1]].slot);
    fputs("#include \"cuda/kernels/fold.cuh\"\n", out);
}

static bool uses_libm(const ib_program *program) {
    static const bool in_libm[IB_OP_COUNT] = {
#define IB_OP(name, ...) [IB_OP_##name] = true,
#include "math/libm.def"
#undef IB_OP
    };
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_APPLY && in_libm[program->code[i].op]) return true;
    return false;
}

char *ib_kernel_source(const ib_program *program, ib_kernel_shape shape) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    const bool reduces = ib_program_sink(program)->kind != IB_STORE;
    fprintf(out, "#define IB_PACK %d\n#define IB_AXES %d\n#define IB_OPERANDS %d\n#define IB_SCALARS %d\n",
            shape.pack, shape.axes, shape.operands, shape.scalars);
    fputs("#include \"cuda/kernels/pack.cuh\"\n", out);
    if (ib_program_has(program, IB_DRAW)) fputs("#include \"cuda/kernels/draw.cuh\"\n", out);
    if (uses_libm(program)) fputs("#include \"math/libm.h\"\n", out);
    if (reduces) write_reducer(out, program);
    fprintf(out, "IB_INLINE void ib_program(const ib_args &args, const ib_place &at%s) {\n",
            reduces ? ", ib_reducer &reducer" : "");
    /* Loads come first, so that all are in flight before any is waited for. */
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_LOAD) write_instruction(out, program, i);
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind != IB_LOAD) write_instruction(out, program, i);
    fprintf(out, "}\n#include \"cuda/kernels/%s.cu\"\n", reduces ? "reduce" : "map");
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}
