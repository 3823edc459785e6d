/* Writes a program as CUDA: one line for each instruction, between the hand-written files in kernels/.
 * Only numbers and names from the library's own tables go into it. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include "core/primitives/statistics.h"
#include "cuda/jit/instructions.h"
#include "cuda/primitives/packs.h"

static void write_reducer(FILE *out, const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    if (sink->kind == IB_SUM) {
        fprintf(out, "#define IB_SUMS %d\n#define IB_COUNTS %d\n#define IB_HAS_PRODUCTS %d\n", sink->op,
                ib_program_has(program, IB_COUNT), ib_program_has_products(program));
        fprintf(out, "#define IB_EXPORTS %d\n", ib_program_has(program, IB_EXPORT));
        fputs("#include \"cuda/kernels/sum.cuh\"\n", out);
        return;
    }
    const char *tag = ib_value_tag(program, sink->arg[1]);
    fprintf(out, "#define IB_TERM_TAG %s\n", ib_value_tag(program, sink->arg[0]));
    fprintf(out, "#define IB_FOLD_TAG %s\n#define IB_FOLD_OP ib_%s_%s\n#define IB_FOLD_IDENTITY %d\n", tag,
            ib_ops[sink->op].name, tag, program->code[sink->arg[1]].slot);
    fputs("#include \"cuda/kernels/fold.cuh\"\n", out);
}

static void write_request(FILE *out, const ib_program *program, ib_kernel_shape shape) {
    fprintf(out,
            "#define IB_KEY_BITS %d\n#define IB_LENGTH %d\n#define IB_REQUEST %uu\n#define IB_EACH_RESULT(X)",
            8 * ib_key_size(program), shape.line, ib_program_request(program));
    for (int i = ib_first_statistic(program); i < program->count; i++)
        fprintf(out, " X(%d, %s, %d)", program->code[i].op, ib_value_tag(program, i), program->code[i].slot);
    fputs("\n#include \"cuda/kernels/statistics.cuh\"\n", out);
}

/* What a thread keeps from one pack to the next, or hands to the kernel. */
static void write_state(FILE *out, const ib_program *program) {
    fputs("struct ib_state { bool started, ends; ", out);
    for (int i = 0; i < program->count; i++) {
        const char *tag = ib_value_tag(program, i);
        if (program->code[i].kind == IB_RUNNING) fprintf(out, "ib_%s v%d; ", tag, i);
        if (program->code[i].kind == IB_KEEP) fprintf(out, "ib_%s value[IB_PACK]; bool keep[IB_PACK]; ", tag);
        if (program->code[i].kind == IB_PUT || program->code[i].kind == IB_UPDATE)
            fprintf(out, "ib_%s term; ", ib_value_tag(program, program->code[i].arg[0]));
    }
    fputs("};\n", out);
}

static void write_sampler(FILE *out, const ib_sampler_info *sampler) {
    fprintf(out, "#define IB_SAMPLER_NAME %s\n#define IB_SCHEME_%s\n#define IB_WORDS %d\n", sampler->name,
            sampler->scheme, sampler->words);
    fprintf(out, "typedef ib_%s ib_drawn;\ntypedef ib_%s ib_parameter;\n", ib_dtypes[sampler->result].tag,
            ib_dtypes[sampler->parameter_type].tag);
    fprintf(out, "#include \"math/samplers/%s.h\"\n#include \"cuda/kernels/draw.cuh\"\n", sampler->file);
}

static void write_program(FILE *out, const ib_program *program, ib_kernel_shape shape) {
    fprintf(out, "#define IB_PACK %d\n#define IB_AXES %d\n#define IB_OPERANDS %d\n#define IB_SCALARS %d\n",
            shape.pack, shape.axes, shape.operands, shape.scalars);
    fprintf(out, "#define IB_RUN %d\n#define IB_DRAWS %d\n", ib_run_length(program, (ib_primitive)shape.file),
            ib_program_has(program, IB_DRAW));
    fprintf(out, "#define IB_UPDATES %d\n#define IB_USES_LIBM %d\n", ib_program_has(program, IB_UPDATE),
            ib_uses_libm(program));
    fputs("#include \"cuda/kernels/pack.cuh\"\n", out);
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_DRAW) write_sampler(out, &ib_samplers[program->code[i].op]);
    if (ib_uses_libm(program)) fputs("#include \"math/libm.h\"\n", out);
    if (ib_program_has(program, IB_STATISTIC))
        write_request(out, program, shape);
    else
        (shape.file == IB_REDUCE ? write_reducer : write_state)(out, program);
    ib_write_instructions(out, program, shape);
}

char *ib_kernel_source(const ib_program *program, ib_kernel_shape shape) {
    static const char *const files[] = {[IB_MAP] = "map",
                                        [IB_REDUCE] = "reduce",
                                        [IB_SCAN] = "scan",
                                        [IB_SCATTER] = "scatter",
                                        [IB_LINES] = "lines",
                                        [IB_SELECT] = "select",
                                        [IB_COMPACT] = "compact",
                                        [IB_SORT_FILE] = "sort",
                                        [IB_SHORT_SORT_FILE] = "short_sort",
                                        [IB_SEARCH_FILE] = "search",
                                        [IB_HISTOGRAM_FILE] = "histogram"};
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    const ib_instruction *sink = ib_program_sink(program);
    fprintf(out, "#define IB_RESULT_TAG %s\n#define IB_RESULT_OPERAND %d\n", ib_dtypes[sink->type].tag,
            sink->slot);
    if (shape.file < IB_SORT_FILE) write_program(out, program, shape);
    fprintf(out, "#include \"cuda/kernels/%s.cu\"\n", files[shape.file]);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}
