/* The block scan primitive. Each block becomes a line of a plain scan. One such scan finds the blocks' ends,
 * a sweep over those finds each block's carries, and a second scan joins them to its running values. */
#include "core/primitives/block_scan.h"

#include "core/fp_mode.h"
#include "core/interrupt.h"
#include "core/primitives/reduce.h"
#include "cpu/cpu.h"
#include "cpu/primitives/scan.h"

/* A table has an element for each block of each line, at the block's number. */
typedef struct {
    const ib_plan *plan;
    const ib_instruction *part;
    int parts, levels, size[IB_MAX_SCAN_PARTS];
    bool in_any_order; /* the op gives the same bits, so one level serves however long it is */
    ib_loop *op[IB_MAX_SCAN_PARTS];
    int64_t lines, blocks;           /* in each line */
    int64_t line_pitch, block_pitch; /* of the blocks' numbers */
    char *ends[IB_MAX_SCAN_PARTS], *carries[IB_MAX_SCAN_LEVELS][IB_MAX_SCAN_PARTS];
    char *has_carry[IB_MAX_SCAN_LEVELS];
} block_scan;

typedef struct {
    ib_scalar part[IB_MAX_SCAN_PARTS];
} running_value;

static bool continues(const ib_plan *plan, const ib_axis *outer, const ib_axis *inner) {
    for (int k = 0; k < plan->operand_count; k++)
        if (outer->stride[k] != inner->stride[k] * inner->extent) return false;
    return true;
}

/* Makes operand `slot` a table whose elements have `size` bytes. The blocks' axis is the last kept one. */
static void add_table(ib_plan *plan, const block_scan *scan, int slot, const char *table, int size,
                      int64_t first_block) {
    int64_t stride = scan->line_pitch * size;
    for (int a = plan->kept - 2; a >= 0; stride *= plan->axis[a--].extent)
        plan->axis[a].stride[slot] = stride;
    plan->axis[plan->kept - 1].stride[slot] = scan->block_pitch * size;
    plan->axis[plan->kept].stride[slot] = 0;
    plan->address[slot] = (uintptr_t)table + (uintptr_t)(first_block * scan->block_pitch * size);
    plan->operand_count = slot + 1;
}

/* A plan whose lines are `count` blocks of each line, from `first` on, of `length` elements each. */
static void cut_into_blocks(ib_plan *plan, const block_scan *scan, int64_t first, int64_t count,
                            int64_t length) {
    *plan = *scan->plan;
    ib_axis *blocks = &plan->axis[plan->kept++], *within = &plan->axis[plan->ndim++];
    *within = *blocks;
    blocks->extent = count;
    within->extent = length;
    for (int k = 0; k < plan->operand_count; k++) {
        blocks->stride[k] *= IB_SCAN_BLOCK;
        plan->address[k] += (uintptr_t)(first * blocks->stride[k]);
    }
}

/* Merges the blocks' axis with the one before it, or else puts the closer of the two last. */
static void place_blocks(ib_plan *plan, const block_scan *scan) {
    ib_axis *blocks = &plan->axis[plan->kept - 1];
    const ib_axis before = blocks[-1];
    if (continues(plan, &before, blocks)) {
        blocks->extent *= before.extent;
        blocks[-1].extent = 1;
    } else if (scan->block_pitch > 1 || blocks->extent == 1) {
        blocks[-1] = *blocks;
        *blocks = before;
    }
}

/* The last block of a line carries into no other. It is scanned too if it is whole, since axes then merge. */
static bool find_ends(const block_scan *scan, int64_t whole_blocks) {
    const ib_block_scan_job *job = scan->plan->job;
    const int output = ib_program_sink(scan->plan->program)->slot;
    ib_program program = *scan->plan->program;
    ib_plan plan;
    cut_into_blocks(&plan, scan, 0, whole_blocks, IB_SCAN_BLOCK);
    program.count = job->first_part + scan->parts;
    for (int p = 0; p < scan->parts; p++) {
        add_table(&plan, scan, output + p, scan->ends[p], scan->size[p], 0);
        program.code[program.count++] = (ib_instruction){.kind = IB_STORE,
                                                         .type = scan->part[p].type,
                                                         .slot = (uint8_t)(output + p),
                                                         .arg_count = 1,
                                                         .arg = {(uint8_t)(job->first_part + p)}};
    }
    place_blocks(&plan, scan);
    plan.program = &program;
    plan.primitive = IB_SCAN;
    unsigned faults = 0; /* the second scan meets them again */
    return ib_cpu_scan(&plan, &faults);
}

static running_value normalised(const block_scan *scan, running_value value) {
    void *mantissa = &value.part[0];
    if (scan->parts == 2)
        value.part[1].words[0] +=
            (uint64_t)(int64_t)(scan->part->type == IB_f64 ? ib_normalise_f64(mantissa)
                                                           : ib_normalise_c128(mantissa));
    return value;
}

/* memcpy of a size that is not a constant would be a call, and take longer than the rest of the sweep. */
static inline void copy_element(void *to, const void *from, int size) {
    if (size == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else
        memcpy(to, from, (size_t)size);
}

static bool has_carry(const block_scan *scan, int64_t block, int level) {
    return scan->in_any_order ? block > 0 : ib_has_carry(block, level);
}

static void find_carries(const block_scan *scan, int64_t line) {
    running_value running[IB_MAX_SCAN_LEVELS], carry[IB_MAX_SCAN_LEVELS] = {0}, end = {0};
    for (int64_t block = 0;; block++) {
        const int64_t number = line * scan->line_pitch + block * scan->block_pitch;
        for (int level = 0; level < scan->levels; level++) {
            scan->has_carry[level][number] = has_carry(scan, block, level);
            for (int p = 0; p < scan->parts; p++)
                copy_element(scan->carries[level][p] + number * scan->size[p], &carry[level].part[p],
                             scan->size[p]);
        }
        if (block == scan->blocks - 1 || (block % IB_SCAN_BLOCK == 0 && ib_interrupted())) return;
        for (int p = 0; p < scan->parts; p++)
            copy_element(&end.part[p], scan->ends[p] + number * scan->size[p], scan->size[p]);
        running_value entry = normalised(scan, end);
        for (int level = 0; level < scan->levels; level++) {
            if (!has_carry(scan, block, level))
                running[level] = entry;
            else
                for (int p = 0; p < scan->parts; p++)
                    scan->op[p](&running[level].part[p], &running[level].part[p], &entry.part[p], NULL, 1);
            entry = carry[level] = normalised(scan, running[level]);
            if (has_carry(scan, block + 1, level)) break; /* otherwise a block of this level has ended */
        }
    }
}

/* The elements of a table for `count` blocks whose numbers rise by `step`, side by side. */
static const char *read_table(char *buffer, const char *table, int size, int64_t first, int64_t step,
                              int64_t count) {
    const ib_rectangle from = {(char *)table + first * size, 0, step * size};
    if (step == 1) return from.data;
    ib_simd.moves->copy(ib_dense_rectangle(buffer, count, size), from, 1, count, size);
    return buffer;
}

/* For a tile in which each row is a block. */
static void join_rows(const block_scan *scan, int level, int p, char *out, const char *values,
                      const ib_tile *tile, ib_rectangle numbers) {
    _Alignas(IB_CACHE_LINE) ib_scalar carry[IB_SCAN_BLOCK];
    const int64_t row_bytes = tile->cols * scan->size[p];
    for (int64_t row = 0; row < tile->rows; row++, values += row_bytes, out += row_bytes) {
        const int64_t number = (intptr_t)numbers.data + row * numbers.row_stride;
        if (scan->has_carry[level][number]) {
            ib_fill(carry, scan->carries[level][p] + number * scan->size[p], tile->cols, scan->size[p]);
            scan->op[p](out, carry, values, NULL, tile->cols);
        } else if (out != values) {
            memcpy(out, values, (size_t)row_bytes);
        }
    }
}

/* For a tile in which each column lies within a block. */
static void join_columns(const block_scan *scan, int level, int p, char *values, const ib_tile *tile,
                         ib_rectangle numbers) {
    _Alignas(IB_CACHE_LINE) char buffers[3][IB_TILE_BYTES];
    const int64_t first = (intptr_t)numbers.data, step = numbers.col_stride, n = tile->cols;
    const char *mask = read_table(buffers[0], scan->has_carry[level], 1, first, step, n);
    if (!memchr(mask, 1, (size_t)n)) return;
    const bool all_have_one = !memchr(mask, 0, (size_t)n);
    const char *carries = read_table(buffers[1], scan->carries[level][p], scan->size[p], first, step, n);
    for (int64_t row = 0; row < tile->rows; row++, values += n * scan->size[p]) {
        scan->op[p](all_have_one ? values : buffers[2], carries, values, NULL, n);
        if (!all_have_one)
            ib_simd.ops->op[IB_OP_where][scan->part[p].type](values, mask, buffers[2], values, n);
    }
}

/* The output's own memory, if it is dense and gets value i as it is. Otherwise NULL. */
static char *place_in_output(const ib_tiling *tiling, const ib_tile *tile, int i) {
    const ib_instruction *sink = ib_program_sink(tiling->plan->program);
    const ib_rectangle out = ib_operand_rectangle(tiling, tile, sink->slot);
    const int size = ib_size_of(sink->type);
    const bool dense = out.col_stride == size && (tile->rows == 1 || out.row_stride == tile->cols * size);
    return sink->arg[0] == i && dense ? out.data : NULL;
}

static void run_with_carries(ib_interpreter *interpreter, const ib_tile *tile, void *context) {
    const block_scan *scan = context;
    const ib_tiling *tiling = interpreter->tiling;
    const int first_part = ((const ib_block_scan_job *)scan->plan->job)->first_part;
    const ib_rectangle numbers = ib_operand_rectangle(tiling, tile, tiling->plan->operand_count - 1);
    const bool along = ib_runs_along_lines(tiling);
    _Alignas(IB_CACHE_LINE) char copies[IB_MAX_SCAN_PARTS][IB_TILE_BYTES];
    ib_interpreter_run_part(interpreter, tile, 0, first_part + scan->parts);
    for (int p = 0; p < scan->parts; p++) {
        /* A column runs on into the next tile, and so the running values must stay as they are. */
        const char *running = interpreter->value[first_part + p];
        char *out = place_in_output(tiling, tile, first_part + p);
        if (!out) out = copies[p];
        if (!along) memcpy(out, running, (size_t)(tile->rows * tile->cols * scan->size[p]));
        for (int level = 0; level < scan->levels; level++) {
            if (along)
                join_rows(scan, level, p, out, level ? out : running, tile, numbers);
            else
                join_columns(scan, level, p, out, tile, numbers);
        }
        interpreter->value[first_part + p] = out;
    }
    ib_interpreter_run_part(interpreter, tile, first_part + scan->parts, interpreter->count);
}

static bool write_blocks(block_scan *scan, int64_t first, int64_t count, int64_t length, unsigned *faults) {
    ib_plan plan;
    cut_into_blocks(&plan, scan, first, count, length);
    add_table(&plan, scan, plan.operand_count, NULL, 1, first); /* its "addresses" are the blocks' numbers */
    place_blocks(&plan, scan);
    return ib_cpu_scan_tiles(&plan, run_with_carries, scan, faults);
}

static bool run_passes(block_scan *scan, int64_t length, unsigned *faults) {
    const int64_t whole = length / IB_SCAN_BLOCK, rest = length % IB_SCAN_BLOCK;
    if (!find_ends(scan, whole)) return false;
    const ib_fp_mode mode = ib_fp_mode_enter();
    for (int64_t line = 0; line < scan->lines && !ib_interrupted(); line++) find_carries(scan, line);
    ib_fp_mode_leave(mode);
    if (ib_interrupted()) return true;
    return write_blocks(scan, 0, whole, IB_SCAN_BLOCK, faults) &&
           (!rest || write_blocks(scan, whole, 1, rest, faults));
}

/* Shares out the memory, if there is any. Returns how many bytes the tables take. */
static size_t lay_out_tables(block_scan *scan, char *memory) {
    const size_t count = ((size_t)(scan->lines * scan->blocks) + sizeof(ib_scalar)) & -sizeof(ib_scalar);
    uintptr_t next = (uintptr_t)memory;
    for (int p = 0; p < scan->parts; p++) {
        const size_t bytes = count * (size_t)scan->size[p];
        scan->ends[p] = (char *)next, next += bytes;
        for (int level = 0; level < scan->levels; level++)
            scan->carries[level][p] = (char *)next, next += bytes;
    }
    for (int level = 0; level < scan->levels; level++) scan->has_carry[level] = (char *)next, next += count;
    return next - (uintptr_t)memory;
}

bool ib_cpu_block_scan(const ib_plan *plan, unsigned *faults) {
    const ib_block_scan_job *job = plan->job;
    const ib_axis *line = &plan->axis[plan->kept], *beside = line - 1;
    if (line->extent <= IB_SCAN_BLOCK) return ib_cpu_scan(plan, faults);
    block_scan scan = {.plan = plan,
                       .part = &plan->program->code[job->first_part],
                       .parts = job->parts,
                       .lines = ib_plan_size(plan, 0, plan->kept),
                       .blocks = ib_divide_up(line->extent, IB_SCAN_BLOCK)};
    scan.in_any_order = !ib_is_inexact(scan.part->type) && ib_op_can_reduce(scan.part->op, scan.part->type);
    scan.levels = scan.in_any_order ? 1 : ib_scan_levels(scan.blocks);
    for (int p = 0; p < scan.parts; p++) {
        scan.size[p] = ib_size_of(scan.part[p].type);
        scan.op[p] = ib_simd.ops->op[scan.part[p].op][scan.part[p].type];
    }
    const bool lines_are_closer = ib_abs(beside->stride[plan->lead]) < ib_abs(line->stride[plan->lead]);
    scan.line_pitch = lines_are_closer ? 1 : scan.blocks;
    scan.block_pitch = lines_are_closer ? scan.lines : 1;

    const size_t bytes = lay_out_tables(&scan, NULL);
    char *memory = ib_cpu_pooled_scratch(bytes);
    if (!memory) return false;
    lay_out_tables(&scan, memory);
    const bool had_memory = run_passes(&scan, line->extent, faults);
    ib_cpu_release(&ib_host, memory, bytes);
    return had_memory;
}
