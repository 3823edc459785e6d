/* Launches a stencil. Each has one kernel for any window and tile, and one for each small square, in which
 * both are constants. */
#include "core/primitives/stencil.h"

#include "cuda/primitives/call.h"

#define TILE_PIXELS 2048
#define TILE_COLS 64
#define MOST_UNROLLED_READS 54

/* Of the tile in a square's kernel, which is TILE_COLS wide. 0 if none fits. */
static int fixed_tile_rows(ib_stencil stencil, int side) {
    for (int rows = TILE_PIXELS / TILE_COLS; rows >= IB_LEAST_TILE_ROWS; rows /= 2)
        if (ib_stencil_tile_bytes(stencil, side, side, rows, TILE_COLS) <= IB_STENCIL_BYTES) return rows;
    return 0;
}

static void name_the_stencil(FILE *out, const ib_program *program) {
    const ib_instruction *which = ib_program_sink(program);
    const ib_stencil_info *stencil = &ib_stencils[which->op];
    const ib_task_info *function = &stencil->function;
    fprintf(out, "#include \"%s\"\n#define IB_STENCIL_FUNCTION ib_%s\n#define IB_STENCIL_STRUCT %s\n",
            function->header, function->name, function->type);
    if (which->slot)
        fprintf(out, "#define IB_FIXED_SIDE %d\n#define IB_TILE_ROWS %d\n#define IB_TILE_COLS %d\n",
                which->slot, fixed_tile_rows((ib_stencil)which->op, which->slot), TILE_COLS);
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

/* Chooses the tile of a square's own kernel, and returns its bytes. Returns 0 if the window has no such
 * kernel, or if the image would fill under a quarter of its tiles. */
static int64_t choose_fixed_tile(ib_stencil_job *job) {
    ib_stencil_image *image = &job->args.image;
    const int side = image->x.size;
    const int reads = ib_stencils[job->stencil].column_values ? 2 * side : side * side;
    if (side != image->y.size || side % 2 == 0 || side == 1 || reads > MOST_UNROLLED_READS) return 0;
    const int rows = fixed_tile_rows(job->stencil, side);
    if (!rows) return 0;
    image->y.tile = rows, image->x.tile = TILE_COLS;
    const int64_t pixels = image->planes * image->y.length * image->x.length;
    if (ib_count_tiles(image) > 4 * pixels / (rows * TILE_COLS)) return 0;
    return ib_stencil_tile_bytes(job->stencil, side, side, rows, TILE_COLS);
}

ib_status ib_cuda_stencil(ib_call *call, ib_error *err) {
    ib_stencil_job job = *(const ib_stencil_job *)call->plan->job;
    const int64_t fixed_bytes = choose_fixed_tile(&job),
                  bytes = fixed_bytes ? fixed_bytes : choose_tile(&job);
    const int64_t tiles = ib_count_tiles(&job.args.image);
    const ib_instruction which = {.kind = IB_STORE,
                                  .op = (uint8_t)job.stencil,
                                  .slot = (uint8_t)(fixed_bytes ? job.args.image.x.size : 0),
                                  .type = ib_stencils[job.stencil].pixel};
    IB_TRY(ib_call_try_fixed_kernel(call, &kernel, which, IB_COMPILE_NOW, err));
    return ib_call_launch(call, &job.args, (ib_grid){tiles, bytes}, err);
}
