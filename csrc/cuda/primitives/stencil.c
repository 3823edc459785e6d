/* Launches a stencil. Each has one kernel for any window, and one for each small square, whose loops unroll.
 */
#include "core/primitives/stencil.h"

#include "cuda/primitives/call.h"

#define TILE_PIXELS 2048
#define TILE_COLS 64
#define MOST_UNROLLED_READS 49

static void name_the_stencil(FILE *out, const ib_program *program) {
    const ib_stencil_info *stencil = &ib_stencils[ib_program_sink(program)->op];
    const ib_task_info *function = &stencil->function;
    fprintf(out, "#include \"%s\"\n#define IB_STENCIL_FUNCTION ib_%s\n#define IB_STENCIL_STRUCT %s\n",
            function->header, function->name, function->type);
    fprintf(out, "#define IB_FIXED_SIDE %d\n", ib_program_sink(program)->slot);
    fprintf(out, "#define IB_HAS_COLUMN_FUNCTION %d\n#define IB_PIXELS_ARE_FLOATS %d\n",
            stencil->column_values > 0, stencil->pixel == IB_f32 || stencil->pixel == IB_f64);
}

static const ib_kernel_file kernel = {
    .name = "stencil.cu", .block_bits = 8, .write_definitions = name_the_stencil};

/* Starts from a tile that has little halo for its area, and halves it until it fits. Returns its bytes. */
static int64_t choose_tile(ib_stencil_job *job) {
    ib_stencil_axis *y = &job->args.image.y, *x = &job->args.image.x;
    const int64_t wanted = y->size == 1 ? TILE_PIXELS : x->size == 1 ? IB_LEAST_TILE_COLS : TILE_COLS;
    y->tile = (int32_t)ib_min(y->length, TILE_PIXELS / ib_min(x->length, wanted));
    x->tile = (int32_t)ib_min(x->length, TILE_PIXELS / y->tile);
    for (;;) {
        const int64_t bytes = ib_stencil_tile_bytes(job->stencil, y->size, x->size, y->tile, x->tile);
        if (bytes <= IB_STENCIL_BYTES) return bytes;
        if (y->tile > IB_LEAST_TILE_ROWS && (2 * y->tile >= x->tile || x->tile <= IB_LEAST_TILE_COLS))
            y->tile = (y->tile + 1) / 2;
        else
            x->tile = (x->tile + 1) / 2;
    }
}

/* The window's side if it gets a kernel of its own, and otherwise 0. */
static int fixed_side(const ib_stencil_job *job) {
    const int side = job->args.image.x.size;
    const int reads = ib_stencils[job->stencil].column_values ? 2 * side : side * side;
    return side == job->args.image.y.size && side % 2 && side > 1 && reads <= MOST_UNROLLED_READS ? side : 0;
}

ib_status ib_cuda_stencil(ib_call *call, ib_error *err) {
    ib_stencil_job job = *(const ib_stencil_job *)call->plan->job;
    const ib_instruction which = {.kind = IB_STORE,
                                  .op = (uint8_t)job.stencil,
                                  .slot = (uint8_t)fixed_side(&job),
                                  .type = ib_stencils[job.stencil].pixel};
    IB_TRY(ib_call_try_fixed_kernel(call, &kernel, which, IB_COMPILE_NOW, err));
    const int64_t bytes = choose_tile(&job), tiles = ib_count_tiles(&job.args.image);
    return ib_call_launch(call, &job.args, (ib_grid){tiles, bytes}, err);
}
