/* Launches a scan. A long line takes a launch for each piece, and the host waits for each in turn. */
#include "cuda/kernels/scan.h"

#include "core/interrupt.h"
#include "cuda/jit/instructions.h"
#include "cuda/primitives/call.h"

/* What a thread keeps from one pack to the next. */
static void write_state(FILE *out, const ib_program *program) {
    fputs("struct ib_state { bool started, ends; ", out);
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_RUNNING) fprintf(out, "ib_%s v%d; ", ib_value_tag(program, i), i);
    fputs("};\n", out);
}

/* No less than the size of that struct. */
static size_t state_bytes(const ib_program *program) {
    size_t members = 1;
    for (int i = 0; i < program->count; i++) members += program->code[i].kind == IB_RUNNING;
    return members * sizeof(ib_scalar);
}

static const ib_kernel_file kernel = {"scan.cu", IB_SCAN_BLOCK_BITS, IB_PACK_NEIGHBOURS, write_state};

static ib_status run_pieces(ib_call *call, CUdeviceptr states, ib_error *err) {
    const ib_grid grid = {.blocks = ib_divide_up(call->launch.lines, call->threads)};
    for (ib_scan_args own = {0, (void *)(uintptr_t)states}; own.piece * IB_PIECE < call->launch.row_length;
         own.piece++) {
        if (own.piece) IB_TRY(ib_gpu_wait(call->gpu, err));
        if (ib_interrupted()) return IB_EHOOK;
        IB_TRY(ib_call_launch(call, &own, grid, err));
    }
    return IB_OK;
}

ib_status ib_cuda_scan(ib_call *call, ib_error *err) {
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof(ib_scan_args), err));
    CUdeviceptr states = 0;
    if (call->launch.row_length > IB_PIECE)
        IB_TRY(ib_gpu_allocate(call->gpu, &states,
                               (size_t)call->launch.lines * state_bytes(call->plan->program), err));
    ib_watch watch;
    ib_watch_begin(&watch);
    const ib_status status = ib_watch_end(&watch, run_pieces(call, states, err));
    ib_gpu_free(call->gpu, states);
    return status;
}
