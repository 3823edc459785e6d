/* What the lines and select primitives share. */
#ifndef IB_CUDA_PRIMITIVES_STATISTICS_H
#define IB_CUDA_PRIMITIVES_STATISTICS_H

#include "core/primitives/statistics.h"
#include "cuda/jit/instructions.h"
#include "cuda/primitives/call.h"

static inline int64_t ib_line_length(const ib_plan *plan) {
    return ib_plan_size(plan, plan->kept, plan->ndim);
}

/* Defines what kernels/statistics.cuh needs. */
static inline void ib_write_request(FILE *out, const ib_program *program) {
    fprintf(out, "#define IB_KEY_BITS %d\n#define IB_REQUEST %uu\n#define IB_EACH_RESULT(X)",
            8 * ib_key_size(program), ib_program_request(program));
    for (int i = ib_first_statistic(program); i < program->count; i++)
        fprintf(out, " X(%d, %s, %d)", program->code[i].op, ib_value_tag(program, i), program->code[i].slot);
    fputs("\n#include \"cuda/kernels/statistics.cuh\"\n", out);
}

#endif
