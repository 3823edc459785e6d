/* Launches a task. Each has a kernel of its own. */
#include "core/primitives/task.h"

#include "cuda/primitives/call.h"

static void name_the_task(FILE *out, const ib_program *program) {
    const ib_task_info *task = &ib_tasks[ib_program_sink(program)->op];
    fprintf(out, "#include \"%s\"\n#define IB_TASK_FUNCTION ib_%s\n#define IB_TASK_STRUCT %s\n", task->header,
            task->name, task->type);
}

static const ib_kernel_file kernel = {.name = "task.cu", .block_bits = 7, .write_definitions = name_the_task};
static const ib_kernel_file tile_kernel = {
    .name = "tile_task.cu", .block_bits = 8, .write_definitions = name_the_task};

ib_status ib_cuda_task(ib_call *call, ib_error *err) {
    const ib_task_job *job = call->plan->job;
    const ib_instruction which = {.kind = IB_STORE, .op = (uint8_t)job->task};
    if (job->scratch_bytes) {
        IB_TRY(ib_call_try_fixed_kernel(call, &tile_kernel, which, IB_COMPILE_NOW, err));
        return ib_call_launch(call, &job->args, (ib_grid){job->args.items, job->scratch_bytes}, err);
    }
    IB_TRY(ib_call_try_fixed_kernel(call, &kernel, which, IB_COMPILE_NOW, err));
    return ib_call_launch(call, &job->args, (ib_grid){.blocks = ib_divide_up(job->args.items, call->threads)},
                          err);
}
