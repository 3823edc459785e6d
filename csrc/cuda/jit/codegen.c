/* Writes a kernel's source: constants, the program as a function, and a hand-written file of kernels/.
 * Only numbers and names from the library's own tables go into it. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include "cuda/jit/instructions.h"
#include "cuda/primitives/packs.h"

static void write_sampler(FILE *out, const ib_sampler_info *sampler) {
    fprintf(out, "#define IB_SAMPLER_NAME %s\n#define IB_SCHEME_%s\n#define IB_WORDS %d\n", sampler->name,
            sampler->scheme, sampler->words);
    fprintf(out, "typedef ib_%s ib_drawn;\ntypedef ib_%s ib_parameter;\n", ib_dtypes[sampler->result].tag,
            ib_dtypes[sampler->parameter_type].tag);
    fprintf(out, "#include \"math/samplers/%s.h\"\n#include \"cuda/kernels/draw.cuh\"\n", sampler->file);
}

/* The scalar functions of every type would take a third of a small kernel's compile time. */
static void leave_out_unused_types(FILE *out, const ib_program *program) {
    unsigned used = 0;
    for (int i = 0; i < program->count; i++) used |= 1u << program->code[i].type;
    for (ib_dtype type = 0; type < IB_DTYPE_COUNT; type++)
        if (ib_is_integer(type) && !(used >> type & 1))
            fprintf(out, "#define IB_WITHOUT_%s\n", ib_dtypes[type].tag);
    if (!(used >> IB_c64)) fputs("#define IB_WITHOUT_COMPLEX\n", out);
}

static void write_program(FILE *out, const ib_program *program, ib_kernel_shape shape) {
    leave_out_unused_types(out, program);
    fprintf(out, "#define IB_PACK %d\n#define IB_AXES %d\n#define IB_OPERANDS %d\n#define IB_SCALARS %d\n",
            shape.pack, shape.axes, shape.operands, shape.scalars);
    fprintf(out, "#define IB_RUN %d\n#define IB_DRAWS %d\n",
            ib_run_length(program, shape.file, shape.primitive), ib_program_has(program, IB_DRAW));
    fprintf(out, "#define IB_UPDATES %d\n#define IB_USES_LIBM %d\n", ib_program_has(program, IB_UPDATE),
            ib_uses_libm(program));
    fputs("#include \"cuda/kernels/pack.cuh\"\n", out);
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_DRAW) write_sampler(out, &ib_samplers[program->code[i].op]);
    if (ib_uses_libm(program)) fputs("#include \"math/libm.h\"\n", out);
    if (ib_uses_special(program)) fputs("#include \"math/special.h\"\n", out);
    if (shape.file->write_definitions) shape.file->write_definitions(out, program);
    ib_write_instructions(out, program, shape);
}

char *ib_kernel_source(const ib_program *program, ib_kernel_shape shape) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    const ib_instruction *sink = ib_program_sink(program);
    fprintf(out, "#define IB_RESULT_TAG %s\n#define IB_RESULT_OPERAND %d\n", ib_dtypes[sink->type].tag,
            sink->slot);
    fprintf(out, "#define IB_BLOCK_BITS %d\n#define IB_VARIANT %d\n", shape.file->block_bits, shape.variant);
    if (shape.pack)
        write_program(out, program, shape);
    else if (shape.file->write_definitions)
        shape.file->write_definitions(out, program);
    fprintf(out, "#include \"cuda/kernels/%s\"\n", shape.file->name);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}
