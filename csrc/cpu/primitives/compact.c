/* The compact primitive. A stretch is a run of tiles in C order, and each is a piece of work. */
#include "core/primitives/compact.h"

#include "cpu/cpu.h"
#include "cpu/interpreter/work_sharing.h"
#include "cpu/simd/sums.h"

#define STRETCHES_PER_THREAD 8
#define LONG_ROW 512       /* pays for a tile by itself */
#define RECIPROCAL_BITS 26 /* divide any place in a tile by any width of one, exactly */

static const ib_instruction *kept_value(const ib_program *program) {
    return &program->code[ib_program_sink(program)->arg[0]];
}

/* Lists where the mask is true. It may write one place more. */
static void find_places(uint16_t *places, const ib_b8 *keep, int n) {
    int place = 0;
    for (uint64_t eight; place + 8 <= n; place += 8) {
        memcpy(&eight, keep + place, sizeof eight);
        for (int k = place; eight && k < place + 8; places += keep[k++] != 0) *places = (uint16_t)k;
    }
    for (; place < n; places += keep[place++] != 0) *places = (uint16_t)place;
}

/* An index is worked out only for the first `count` elements that the tile keeps. */
static void write_indices(const ib_interpreter *interpreter, const ib_tile *tile, int64_t count,
                          int64_t *out) {
    const ib_program *program = interpreter->tiling->plan->program;
    const ib_rectangle indices = ib_operand_rectangle(interpreter->tiling, tile, kept_value(program)->slot);
    const int64_t first = (intptr_t)indices.data, step = indices.col_stride;
    uint16_t places[IB_TILE_BYTES + 1];
    find_places(places, interpreter->value[ib_program_sink(program)->arg[1]], (int)(tile->rows * tile->cols));
    if (tile->rows == 1) {
        for (int64_t k = 0; k < count; k++) out[k] = first + places[k] * step;
        return;
    }
    const int64_t reciprocal = ib_divide_up((int64_t)1 << RECIPROCAL_BITS, tile->cols);
    const int64_t row_gap = indices.row_stride - tile->cols * step;
    for (int64_t k = 0; k < count; k++)
        out[k] = first + places[k] * step + (places[k] * reciprocal >> RECIPROCAL_BITS) * row_gap;
}

/* Appends the `count` elements that the tile keeps, as far as there is room. Returns the new end. */
static char *write_tile(ib_interpreter *interpreter, const ib_tile *tile, int64_t count, char *out,
                        const char *end) {
    const ib_instruction *sink = ib_program_sink(interpreter->tiling->plan->program);
    const int size = ib_size_of(sink->type);
    const int64_t n = tile->rows * tile->cols;
    const int64_t bytes = ib_min(count * size, end - out);
    if (kept_value(interpreter->tiling->plan->program)->kind == IB_INDEX) {
        write_indices(interpreter, tile, bytes / size, (int64_t *)out);
        return out + bytes;
    }
    _Alignas(IB_CACHE_LINE) char packed[IB_TILE_BYTES + sizeof(ib_scalar)];
    ib_interpreter_run_part(interpreter, tile, sink->arg[1] + 1, interpreter->count);
    const void *kept = interpreter->value[sink->arg[0]];
    if (count < n) {
        ib_simd.moves->compact(packed, kept, interpreter->value[sink->arg[1]], n, size);
        kept = packed;
    }
    return (char *)memcpy(out, kept, (size_t)bytes) + bytes;
}

/* Evaluates the mask of the k-th tile, and returns how many elements it keeps. */
static int64_t count_tile(ib_interpreter *interpreter, ib_tile *tile, int64_t k) {
    const ib_tiling *tiling = interpreter->tiling;
    const int keep = ib_program_sink(tiling->plan->program)->arg[1];
    ib_tile_first(tile, tiling);
    ib_tile_advance(tile, tiling, 0, tiling->plan->ndim, k);
    ib_interpreter_run_part(interpreter, tile, 0, keep + 1);
    return (int64_t)ib_simd.sums->total[IB_b8](interpreter->value[keep], tile->rows * tile->cols);
}

static void count_stretch(ib_interpreter *interpreter, int64_t index, void *tiles) {
    const ib_stretches *stretches = ((const ib_compact_job *)interpreter->tiling->plan->job)->stretches;
    const int64_t last = ib_min((index + 1) * stretches->length, *(const int64_t *)tiles);
    int64_t total = 0;
    ib_tile tile;
    for (int64_t k = index * stretches->length; k < last && !ib_interrupted(); k++)
        total += count_tile(interpreter, &tile, k);
    stretches->kept[index] = total;
}

static void write_stretch(ib_interpreter *interpreter, int64_t index, void *tiles) {
    const ib_plan *plan = interpreter->tiling->plan;
    const ib_stretches *stretches = ((const ib_compact_job *)plan->job)->stretches;
    const ib_instruction *sink = ib_program_sink(plan->program);
    const int size = ib_size_of(sink->type);
    char *out = (char *)plan->address[sink->slot];
    for (int64_t before = 0; before < index; before++) out += stretches->kept[before] * size;
    const char *end = out + stretches->kept[index] * size;
    const int64_t last = ib_min((index + 1) * stretches->length, *(const int64_t *)tiles);
    for (int64_t k = index * stretches->length; k < last && out < end; k++) {
        if (ib_interrupted()) return;
        ib_tile tile;
        const int64_t count = count_tile(interpreter, &tile, k);
        if (count > 0) out = write_tile(interpreter, &tile, count, out, end);
    }
    memset(out, 0, (size_t)(end - out));
}

bool ib_cpu_compact(const ib_plan *plan, unsigned *faults) {
    const ib_compact_job *job = plan->job;
    const int64_t capacity = kept_value(plan->program)->kind == IB_INDEX
                                 ? IB_TILE_BYTES / ib_size_of(plan->program->code[0].type)
                                 : ib_tile_capacity(plan->program);
    const int last = plan->ndim - 1, threads = ib_threads_for(plan, ib_tile_capacity(plan->program));
    ib_tiling tiling = {plan, last > 0 ? last - 1 : IB_NO_AXIS, last, 1,
                        ib_min(plan->axis[last].extent, capacity)};
    if (last > 0 && tiling.cols < LONG_ROW)
        tiling.rows = ib_min(plan->axis[last - 1].extent, capacity / tiling.cols);
    int64_t tiles = ib_tile_count(&tiling, 0, plan->ndim);
    if (!job->writes) {
        const int64_t wanted = threads == 1 ? 1 : ib_min(STRETCHES_PER_THREAD * threads, IB_MAX_STRETCHES);
        job->stretches->length = ib_divide_up(tiles, wanted);
        job->stretches->count = ib_divide_up(tiles, job->stretches->length);
    }
    return ib_share_work(&tiling, threads, job->stretches->count, job->writes ? write_stretch : count_stretch,
                         &tiles, faults);
}
