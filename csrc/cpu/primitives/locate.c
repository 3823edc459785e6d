/* The locate primitive. A group is the tiles that share lines, and a piece of work is a stretch of one
 * group's tiles. Groups are cut into several stretches only where they are too few to occupy the threads. */
#include "core/primitives/locate.h"

#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/interpreter/work_sharing.h"
#include "cpu/simd/rows.h"

#define SHORT_AXIS 24 /* too short for vectors of its own */
#define LONG_ROW 256  /* is used where it lies, with a tile to itself unless the next one touches it */
#define HEAD 32       /* elements at the start of a long line that are looked at one by one */

typedef struct {
    const ib_extreme_loops *loops;
    int64_t tiles, stretch, stretches; /* of each group */
    int64_t width;                     /* the most lines in a group */
    bool flattens;                     /* a tile of long, narrow columns is taken as one row */
    ib_candidate *partial;             /* each stretch's candidates, if a group has several */
} locate_job;

static bool spans_lines(const ib_tiling *tiling) { return tiling->row_axis < tiling->plan->kept; }

static void choose_tiling(ib_tiling *tiling, locate_job *job, const ib_plan *plan, int64_t capacity) {
    const int last = plan->ndim - 1, kept = plan->kept;
    const int inner = plan->axis[last].extent < SHORT_AXIS ? ib_longest_axis(plan, kept, plan->ndim) : last;
    const int beside = plan->axis[kept - 1].extent < SHORT_AXIS ? ib_longest_axis(plan, 0, kept) : kept - 1;
    const ib_axis *down = &plan->axis[inner], *across = &plan->axis[beside];
    const bool lines_are_closer = ib_abs(down->stride[plan->lead]) < ib_abs(across->stride[plan->lead]);
    job->flattens = job->loops->across && !lines_are_closer && across->extent > 1 &&
                    across->extent < LONG_ROW && down->extent * across->extent >= 4 * capacity;
    if (job->flattens) {
        *tiling = (ib_tiling){plan, inner, beside, capacity / across->extent, across->extent};
        return;
    }
    if (across->extent < SHORT_AXIS / 2 || (lines_are_closer && down->extent >= SHORT_AXIS)) {
        /* Only the flat array is a line of several axes, and then a tile's rows are parts of it. */
        const int row_axis = last == kept ? beside : inner == last ? last - 1 : last;
        const int64_t cols = ib_min(down->extent, capacity);
        const int64_t rows = ib_min(plan->axis[row_axis].extent, ib_min(capacity / cols, IB_MAX_COLUMNS));
        const bool rows_touch = plan->axis[row_axis].stride[plan->lead] == cols * down->stride[plan->lead];
        const bool alone = cols >= LONG_ROW && inner == last && !rows_touch;
        *tiling = (ib_tiling){plan, row_axis, inner, alone ? 1 : rows, cols};
        return;
    }
    const int64_t room = lines_are_closer ? capacity / down->extent : capacity;
    const int64_t cols = ib_min(across->extent, ib_min(room, IB_MAX_COLUMNS));
    const int64_t rows = ib_min(down->extent, ib_min(capacity / cols, IB_MAX_COLUMN_ROWS));
    *tiling = (ib_tiling){plan, inner, beside, cols >= LONG_ROW && !lines_are_closer ? 1 : rows, cols};
}

/* Returns the tile's elements, and where their indices are. */
static const char *read_tile(ib_interpreter *interpreter, ib_tile *tile, ib_rectangle *indices, int64_t k) {
    const ib_tiling *tiling = interpreter->tiling;
    const ib_program *program = tiling->plan->program;
    const uint8_t *yielded = ib_program_sink(program)->arg;
    ib_tile_advance(tile, tiling, tiling->plan->kept, tiling->plan->ndim, k);
    ib_interpreter_run_part(interpreter, tile, 0, yielded[0] + 1);
    *indices = ib_operand_rectangle(tiling, tile, program->code[yielded[1]].slot);
    return interpreter->value[yielded[0]];
}

static ib_dtype element_type(const ib_program *program) {
    return ib_value_type(program, ib_program_sink(program)->arg[0]);
}

static void search_rows(ib_interpreter *interpreter, const locate_job *job, const ib_tile *group,
                        int64_t first, int64_t last, ib_candidate *best) {
    const ib_tiling *tiling = interpreter->tiling;
    const ib_extreme_rule *rule = tiling->plan->job;
    const int size = ib_size_of(element_type(tiling->plan->program));
    const bool one_line_in_order = job->width == 1 && tiling->plan->ndim == tiling->plan->kept + 1;
    for (int64_t k = first; k < last && !ib_interrupted(); k++) {
        ib_tile tile = *group;
        ib_rectangle indices;
        const char *x = read_tile(interpreter, &tile, &indices, k);
        for (int64_t row = 0; row < tile.rows; row++)
            job->loops->along(spans_lines(tiling) ? best + row : best, x + row * tile.cols * size, tile.cols,
                              (intptr_t)indices.data + row * indices.row_stride, indices.col_stride, rule);
        if (one_line_in_order && best->key == rule->unbeatable) return;
    }
}

static void search_columns(ib_interpreter *interpreter, const locate_job *job, const ib_tile *group,
                           int64_t first, int64_t last, ib_candidate *best) {
    const ib_tiling *tiling = interpreter->tiling;
    ib_columns columns;
    columns.row_count = 0;
    columns.lines = group->cols;
    columns.depth = job->flattens ? tiling->rows : 1;
    int64_t start = first * tiling->rows;
    for (int64_t k = first; k < last && !ib_interrupted(); k++) {
        ib_tile tile = *group;
        ib_rectangle indices;
        const char *x = read_tile(interpreter, &tile, &indices, k);
        const int64_t rows = job->flattens ? 1 : tile.rows,
                      cols = job->flattens ? tile.rows * tile.cols : tile.cols;
        job->loops->across(&columns, x, rows, cols, tiling->plan->job);
        if (k < last - 1 && columns.row_count + rows <= IB_MAX_COLUMN_ROWS) continue;
        job->loops->collect(best, &columns, start);
        start = (k + 1) * tiling->rows;
    }
}

static void search_complex_columns(ib_interpreter *interpreter, const locate_job *job, const ib_tile *group,
                                   int64_t first, int64_t last, ib_candidate *best) {
    const ib_plan *plan = interpreter->tiling->plan;
    const int size = ib_size_of(element_type(plan->program));
    for (int64_t k = first; k < last && !ib_interrupted(); k++) {
        ib_tile tile = *group;
        ib_rectangle indices;
        const char *x = read_tile(interpreter, &tile, &indices, k);
        for (int64_t row = 0; row < tile.rows; row++)
            job->loops->each(best, x + row * tile.cols * size, tile.cols, (intptr_t)indices.data + row,
                             plan->job);
    }
}

/* Returns how many lines the group has. */
static int64_t find_group(ib_tile *group, const ib_tiling *tiling, int64_t number) {
    ib_tile_first(group, tiling);
    ib_tile_advance(group, tiling, 0, tiling->plan->kept, number);
    return !ib_runs_along_lines(tiling) ? group->cols : spans_lines(tiling) ? group->rows : 1;
}

/* Returns the faults that it met. */
static unsigned write_indices(const ib_tiling *tiling, const ib_tile *group, const ib_candidate *best,
                              int64_t lines) {
    const ib_extreme_rule *rule = tiling->plan->job;
    const ib_rectangle out =
        ib_operand_rectangle(tiling, group, ib_program_sink(tiling->plan->program)->slot);
    const int64_t stride = ib_runs_along_lines(tiling) ? out.row_stride : out.col_stride;
    for (int64_t line = 0; line < lines; line++) *(int64_t *)(out.data + line * stride) = best[line].index;
    for (int64_t line = 0; ib_ignores_nan(*rule) && line < lines; line++)
        if (best[line].key == rule->nan_key) return IB_FAULT_ALL_NAN;
    return 0;
}

static void run_stretch(ib_interpreter *interpreter, int64_t piece, void *context) {
    const locate_job *job = context;
    ib_tile group;
    ib_candidate own[IB_MAX_COLUMNS], *best = job->partial ? job->partial + piece * job->width : own;
    const int64_t lines =
        find_group(&group, interpreter->tiling, job->partial ? piece / job->stretches : piece);
    for (int64_t line = 0; line < lines; line++) best[line] = (ib_candidate){INT64_MIN, INT64_MIN, INT64_MAX};
    const int64_t first = job->partial ? piece % job->stretches * job->stretch : 0;
    const int64_t last = ib_min(first + job->stretch, job->tiles);
    if (ib_runs_along_lines(interpreter->tiling))
        search_rows(interpreter, job, &group, first, last, best);
    else if (job->loops->across)
        search_columns(interpreter, job, &group, first, last, best);
    else
        search_complex_columns(interpreter, job, &group, first, last, best);
    if (!job->partial) interpreter->faults |= write_indices(interpreter->tiling, &group, best, lines);
}

static unsigned join_stretches(const ib_tiling *tiling, const locate_job *job, int64_t number) {
    ib_tile group;
    const int64_t lines = find_group(&group, tiling, number);
    ib_candidate *best = job->partial + number * job->stretches * job->width;
    for (int64_t stretch = 1; stretch < job->stretches; stretch++)
        for (int64_t line = 0; line < lines; line++)
            if (ib_beats(best[stretch * job->width + line], best[line]))
                best[line] = best[stretch * job->width + line];
    return write_indices(tiling, &group, best, lines);
}

static inline int64_t key_at(const char *x, ib_dtype type, ib_extreme_rule rule) {
    if (type == IB_b8) return (*x != 0) ^ rule.flip;
    int32_t narrow;
    int64_t wide;
    if (type == IB_i32) return memcpy(&narrow, x, sizeof narrow), ib_extreme_key_i32(narrow, rule);
    return memcpy(&wide, x, sizeof wide), ib_extreme_key_i64(wide, rule);
}

/* Nothing beats a true bool or a NaN. If each of many long lines has one near its start, the rest need not be
 * read. Returns whether that gave every result. */
static bool locate_in_heads(const ib_plan *plan) {
    const ib_instruction *load = plan->program->code, *sink = ib_program_sink(plan->program);
    const ib_extreme_rule rule = *(const ib_extreme_rule *)plan->job;
    const ib_dtype type = load->type;
    const ib_axis *lines = &plan->axis[0], *line = &plan->axis[1];
    const int index = plan->program->code[sink->arg[1]].slot;
    if (plan->ndim != 2 || line->extent < 16 * HEAD || (type != IB_b8 && type != IB_i32 && type != IB_i64))
        return false;
    if (plan->address[index] != 0 || line->stride[index] != 1) return false;
    const int64_t step = line->stride[load->slot];
    for (int64_t k = 0; k < lines->extent; k++) {
        const char *x = (const char *)plan->address[load->slot] + k * lines->stride[load->slot];
        int64_t i = 0;
        while (key_at(x + i * step, type, rule) != rule.unbeatable)
            if (++i == HEAD) return false;
        *(int64_t *)((char *)plan->address[sink->slot] + k * lines->stride[sink->slot]) = i;
    }
    return true;
}

bool ib_cpu_locate_extremes(const ib_plan *plan, unsigned *faults) {
    if (locate_in_heads(plan)) return true;
    const ib_dtype type = element_type(plan->program);
    const int64_t capacity = IB_TILE_BYTES / ib_size_of(type);
    const int threads = ib_threads_for(plan, capacity);
    locate_job job = {.loops = &ib_simd.rows->extremes[type]};
    ib_tiling tiling;
    choose_tiling(&tiling, &job, plan, capacity);
    const int64_t groups = ib_tile_count(&tiling, 0, plan->kept);
    ib_tile first;
    job.width = find_group(&first, &tiling, 0);
    job.tiles = ib_tile_count(&tiling, plan->kept, plan->ndim);
    job.stretch = ib_divide_up(job.tiles, threads == 1 ? 1 : ib_divide_up(4 * (int64_t)threads, groups));
    job.stretches = ib_divide_up(job.tiles, job.stretch);
    if (job.stretches == 1) return ib_share_work(&tiling, threads, groups, run_stretch, &job, faults);

    job.partial = ib_cpu_scratch((size_t)(groups * job.stretches * job.width) * sizeof(ib_candidate));
    const bool ran =
        job.partial && ib_share_work(&tiling, threads, groups * job.stretches, run_stretch, &job, faults);
    for (int64_t group = 0; ran && group < groups && !ib_interrupted(); group++)
        *faults |= join_stretches(&tiling, &job, group);
    free(job.partial);
    return ran;
}
