/* Launches a scan. A long line takes a launch for each piece, and the host waits for each in turn. */
#include "core/interrupt.h"
#include "cuda/primitives/call.h"

static ib_status run_pieces(ib_call *call, ib_error *err) {
    ib_launch *launch = &call->launch;
    for (launch->stage = 0; launch->stage * IB_PIECE < launch->row_length; launch->stage++) {
        if (launch->stage) IB_TRY(ib_gpu_wait(call->gpu, err));
        if (ib_interrupted()) return IB_EHOOK;
        IB_TRY(ib_call_launch(call, ib_divide_up(launch->outputs, IB_BLOCK), err));
    }
    return IB_OK;
}

ib_status ib_call_scan(ib_call *call, ib_error *err) {
    const ib_program *program = call->plan->program;
    size_t state_bytes = IB_RUNNING_BYTES; /* for its flags */
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == IB_RUNNING) state_bytes += IB_RUNNING_BYTES;
    CUdeviceptr states = 0;
    if (call->launch.row_length > IB_PIECE)
        IB_TRY(ib_gpu_allocate(call->gpu, &states, (size_t)call->launch.outputs * state_bytes, err));
    call->launch.records = (char *)(uintptr_t)states;
    ib_watch watch;
    ib_watch_begin(&watch);
    const ib_status status = ib_watch_end(&watch, run_pieces(call, err));
    ib_gpu_free(call->gpu, states);
    return status;
}
