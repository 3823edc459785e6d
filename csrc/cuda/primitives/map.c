/* Launches a map: kernels/map.cu says which thread owns what. Until a program's kernel has been compiled, on
 * another thread, kernels/interpreter.cu stands in for it. */
#include "cuda/kernels/map.h"

#include "cuda/jit/bytecode.h"
#include "cuda/primitives/call.h"

#define DRAWING_BLOCKS_A_MULTIPROCESSOR 32 /* several waves, so that the last one matters little */

/* Elements times instructions. On a small card, more might take longer to interpret than to compile. */
#define MOST_INTERPRETED ((int64_t)1 << 30)
/* A program that comes again for this many elements is likely in a loop, or being timed, and so waits for its
 * kernel. */
#define WORTH_WAITING_FOR ((int64_t)1 << 20)

_Atomic ib_interpreter_use ib_cuda_interpreter_use;

static const ib_kernel_file kernel = {"map.cu", IB_MAP_BLOCK_BITS, IB_PACK_ANY, NULL};

static ib_status launch_in_patches(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    const int64_t across = ib_divide_up(call->packing.row_packs, IB_PATCH_PACKS);
    const int64_t down = ib_divide_up(plan->axis[plan->ndim - 2].extent, IB_PATCH_ROWS);
    const ib_map_args own = {(uint32_t)ib_bits_for(ib_max(IB_SECTOR_BYTES / plan->transposed_stride, 2)),
                             ib_divider_for(across), ib_divider_for(down)};
    return ib_call_launch(call, &own,
                          (ib_grid){.blocks = ib_plan_size(plan, 0, plan->ndim - 2) * across * down}, err);
}

static ib_status prepare(ib_call *call, ib_urgency urgency, ib_error *err) {
    return ib_call_try_to_prepare(call, &kernel, 0, sizeof(ib_map_args), urgency, err);
}

static ib_status launch_compiled(ib_call *call, ib_error *err) {
    const ib_map_args own = {0};
    if (call->packing.in_patches) return launch_in_patches(call, err);
    int64_t blocks = ib_divide_up(call->launch.packs, call->threads);
    if (ib_program_has(call->plan->program, IB_DRAW))
        blocks = ib_min(blocks, (int64_t)call->gpu->multiprocessors * DRAWING_BLOCKS_A_MULTIPROCESSOR);
    return ib_call_launch(call, &own, (ib_grid){.blocks = blocks}, err);
}

static void describe_layout(ib_interpreter_args *own, const ib_plan *plan) {
    own->ndim = plan->ndim;
    for (int k = 0; k < plan->operand_count; k++) own->operand[k].address = (char *)plan->address[k];
    for (int a = 0; a < plan->ndim; a++) {
        const ib_axis *axis = &plan->axis[plan->ndim - 1 - a];
        own->extent[a] = ib_divider_for(axis->extent);
        for (int k = 0; k < plan->operand_count; k++) own->operand[k].stride[a] = axis->stride[k];
    }
}

/* Sets *done, and has the map's own kernel compiled for later, unless the interpreter cannot serve or is
 * itself still being compiled. */
static ib_status try_to_interpret(ib_call *call, bool *done, bool always, ib_error *err) {
    const ib_plan *plan = call->plan;
    ib_interpreter_args own = {.elements = ib_plan_size(plan, 0, plan->ndim), .faults = call->launch.faults};
    const bool would_wait = !always && call->kernel.is_compiling && own.elements >= WORTH_WAITING_FOR;
    if (would_wait || own.elements > MOST_INTERPRETED / plan->program->count ||
        plan->ndim > IB_INTERPRETER_AXES || !ib_write_bytecode(&own, plan))
        return IB_OK;
    IB_TRY(ib_call_try_fixed_kernel(call, &ib_interpreter_kernel, (ib_instruction){.kind = IB_STORE},
                                    always ? IB_COMPILE_NOW : IB_COMPILE_LATER, err));
    if (!call->kernel.function) return IB_OK;
    if (!always) {
        /* Asking runs Python, where Ctrl-C can arrive, and so must come before anything is written. */
        ib_call compiled = *call;
        IB_TRY(prepare(&compiled, IB_COMPILE_LATER, err));
    }
    *done = true;
    describe_layout(&own, plan);
    return ib_call_launch(call, &own, (ib_grid){.blocks = ib_divide_up(own.elements, call->threads)}, err);
}

ib_status ib_cuda_map(ib_call *call, ib_error *err) {
    const ib_interpreter_use use = ib_cuda_interpreter_use;
    const bool always = use == IB_INTERPRET_ALWAYS;
    IB_TRY(prepare(call, use == IB_INTERPRET_NEVER ? IB_COMPILE_NOW : IB_LOOK_ONLY, err));
    if (!call->kernel.function || always) {
        bool done = false;
        IB_TRY(try_to_interpret(call, &done, always, err));
        if (done) return IB_OK;
        IB_TRY(prepare(call, IB_COMPILE_NOW, err));
    }
    return launch_compiled(call, err);
}
