#include "cpu/interpreter/interpreter.h"

#include <stdlib.h>

#include "core/faults.h"
#include "cpu/cpu.h"
#include "cpu/simd/rows.h"

static bool is_dense(ib_rectangle r, const ib_tile *tile, ib_dtype type) {
    const int size = ib_size_of(type), alignment = ib_size_of(ib_dtypes[type].part);
    return (r.col_stride == size || tile->cols == 1) &&
           (tile->rows == 1 || r.row_stride == tile->cols * size) &&
           ((uintptr_t)r.data & (uintptr_t)(alignment - 1)) == 0;
}

static const void *load(const ib_interpreter *interpreter, const ib_instruction *instruction,
                        const ib_tile *tile, char *out) {
    const ib_rectangle source = ib_operand_rectangle(interpreter->tiling, tile, instruction->slot);
    if (is_dense(source, tile, instruction->type)) return source.data;
    const int size = ib_size_of(instruction->type);
    ib_simd.moves->copy(ib_dense_rectangle(out, tile->cols, size), source, tile->rows, tile->cols, size);
    return out;
}

static void store(const ib_interpreter *interpreter, const ib_instruction *instruction, const ib_tile *tile) {
    const ib_rectangle target = ib_operand_rectangle(interpreter->tiling, tile, instruction->slot);
    const char *value = interpreter->value[instruction->arg[0]];
    const int size = ib_size_of(instruction->type);
    if (!is_dense(target, tile, instruction->type))
        ib_simd.moves->copy(target, ib_dense_rectangle(value, tile->cols, size), tile->rows, tile->cols,
                            size);
    else if (interpreter->streams)
        ib_simd.moves->stream(target.data, value, tile->rows * tile->cols * size);
    else if (value != target.data)
        ib_simd.moves->copy(ib_dense_rectangle(target.data, 0, size), ib_dense_rectangle(value, 0, size), 1,
                            tile->rows * tile->cols, size);
}

static void count_index(const ib_interpreter *interpreter, const ib_instruction *instruction,
                        const ib_tile *tile, int64_t *out) {
    const ib_rectangle index = ib_operand_rectangle(interpreter->tiling, tile, instruction->slot);
    const int64_t first = (int64_t)tile->origin[instruction->slot];
    if (tile->cols == 1)
        ib_simd.moves->count(out, first, index.row_stride, tile->rows);
    else
        for (int64_t row = 0; row < tile->rows; row++)
            ib_simd.moves->count(out + row * tile->cols, first + row * index.row_stride, index.col_stride,
                                 tile->cols);
}

static void draw(const ib_interpreter *interpreter, const ib_instruction *instruction, const ib_tile *tile,
                 char *out) {
    const ib_sampler_info *sampler = &ib_samplers[instruction->op];
    const ib_stream stream = interpreter->tiling->plan->stream;
    const int64_t row_stride = ib_operand_rectangle(interpreter->tiling, tile, instruction->slot).row_stride;
    const int64_t joined_rows = row_stride == tile->cols ? tile->rows : 1;
    for (int64_t row = 0; row < tile->rows; row += joined_rows) {
        const int64_t done = row * tile->cols;
        const void *parameters[3] = {0};
        for (int k = 0; k < instruction->arg_count; k++)
            parameters[k] = (const char *)interpreter->value[instruction->arg[k]] +
                            done * ib_size_of(sampler->parameter_type);
        const uint64_t index = tile->origin[instruction->slot] + (uint64_t)(row * row_stride);
        ib_simd.draws->draw[instruction->op](out + done * ib_size_of(sampler->result), parameters,
                                             joined_rows * tile->cols, stream.key,
                                             stream.position + index * (uint64_t)sampler->words);
    }
}

/* `out` still holds the tile before, if this one does not start its lines. */
static void run_down(const ib_interpreter *interpreter, const ib_instruction *instruction,
                     const ib_tile *tile, char *out) {
    ib_loop *const op = ib_simd.ops->op[instruction->op][instruction->type];
    const char *x = interpreter->value[instruction->arg[0]];
    const int64_t row_bytes = tile->cols * ib_size_of(instruction->type);
    if (interpreter->starts_lines)
        memcpy(out, x, (size_t)row_bytes);
    else
        op(out, out + (interpreter->tiling->rows - 1) * row_bytes, x, NULL, tile->cols);
    for (int64_t at = row_bytes; at < tile->rows * row_bytes; at += row_bytes)
        op(out + at, out + at - row_bytes, x + at, NULL, tile->cols);
}

static void note_faults(ib_interpreter *interpreter, int i, unsigned met) {
    const ib_program *program = interpreter->tiling->plan->program;
    met &= program->code[i].checks;
    if (met) interpreter->faults |= met | ib_fault_site(program, i);
}

/* Those of instruction i, which has run, and has not overwritten its operands. */
static __attribute__((noinline)) unsigned float_faults(const ib_interpreter *interpreter, int i, int64_t n) {
    const ib_program *program = interpreter->tiling->plan->program;
    const ib_instruction *instruction = &program->code[i];
    uint8_t results[IB_TILE_BYTES / sizeof(ib_f16)], operands[sizeof results];
    memset(results, 0, (size_t)n);
    const unsigned harmless = instruction->checks & IB_FAULT_TINY ? 0 : IB_CLASS_ZERO;
    if (ib_simd.checked->classify[instruction->type](results, interpreter->value[i], n) <= harmless) return 0;
    memset(operands, (int)ib_assumed_class(instruction), (size_t)n);
    for (int k = 0; k < instruction->arg_count; k++) {
        const ib_dtype type = ib_value_type(program, instruction->arg[k]);
        if (ib_is_inexact(type))
            ib_simd.checked->classify[type](operands, interpreter->value[instruction->arg[k]], n);
    }
    unsigned faults = 0;
    for (int64_t k = 0; k < n; k++) faults |= ib_float_faults(results[k], operands[k]);
    return faults;
}

/* The step of IB_CAST and IB_APPLY. */
static inline void compute(ib_interpreter *interpreter, int i, char *out, int64_t n) {
    const ib_program *program = interpreter->tiling->plan->program;
    const ib_instruction *instruction = &program->code[i];
    const uint8_t *arg = instruction->arg;
    const void **value = interpreter->value;
    const ib_dtype type = ib_value_type(program, arg[instruction->arg_count - 1]);
    const bool casts = instruction->kind == IB_CAST;
    if (instruction->checks & IB_INTEGER_FAULTS) {
        ib_checked_loop *const loop = casts ? ib_simd.checked->cast[type][instruction->type]
                                            : ib_simd.checked->op[instruction->op][type];
        note_faults(interpreter, i, loop(out, value[arg[0]], value[arg[1]], n));
        return;
    }
    ib_loop *const loop =
        casts ? ib_simd.casts->cast[type][instruction->type] : ib_simd.ops->op[instruction->op][type];
    loop(out, value[arg[0]], value[arg[1]], value[arg[2]], n);
    if (instruction->checks) note_faults(interpreter, i, float_faults(interpreter, i, n));
}

static void find_offsets(ib_interpreter *interpreter, int i, int64_t *out, int64_t n) {
    const ib_plan *plan = interpreter->tiling->plan;
    const ib_instruction *instruction = &plan->program->code[i];
    const int index = instruction->arg[0];
    ib_table_axis axis;
    memcpy(&axis, &plan->scalars[instruction->slot], sizeof axis);
    if (ib_simd.moves->offsets[ib_value_type(plan->program, index)](out, interpreter->value[index], axis, n))
        note_faults(interpreter, i, IB_FAULT_INDEX);
}

/* Runs instruction i, into `out` if its value needs a place. */
static inline void step(ib_interpreter *interpreter, int i, const ib_tile *tile, char *out) {
    const ib_plan *plan = interpreter->tiling->plan;
    const ib_instruction *instruction = &plan->program->code[i];
    const uint8_t *arg = instruction->arg;
    const void **value = interpreter->value;
    const int64_t n = tile->rows * tile->cols;
    value[i] = out;
    switch ((ib_instruction_kind)instruction->kind) {
    case IB_LOAD: value[i] = load(interpreter, instruction, tile, out); break;
    case IB_SCALAR: ib_fill(out, &plan->scalars[instruction->slot], n, ib_size_of(instruction->type)); break;
    case IB_INDEX: count_index(interpreter, instruction, tile, (int64_t *)out); break;
    case IB_DRAW: draw(interpreter, instruction, tile, out); break;
    case IB_OFFSET: find_offsets(interpreter, i, (int64_t *)out, n); break;
    case IB_GATHER: ib_interpreter_gather(interpreter, instruction, tile, out); break;
    case IB_RUNNING:
        if (ib_runs_along_lines(interpreter->tiling))
            ib_simd.rows->run[instruction->op][instruction->type](out, value[arg[0]], tile->rows, tile->cols,
                                                                  interpreter->tail < interpreter->count);
        else
            run_down(interpreter, instruction, tile, out);
        break;
    case IB_CAST:
    case IB_APPLY: compute(interpreter, i, out, n); break;
    case IB_CHECK:
        if (memchr(value[arg[0]], 0, (size_t)n)) note_faults(interpreter, i, instruction->checks);
        break;
    case IB_STORE: store(interpreter, instruction, tile); break;
    case IB_PUT:
    case IB_UPDATE:
        note_faults(interpreter, i, ib_interpreter_scatter(interpreter, instruction, tile));
        break;
    case IB_YIELD:
    case IB_STATISTIC:
    case IB_FOLD:
    case IB_TERM:
    case IB_ERROR:
    case IB_ENTRY:
    case IB_EXPORT:
    case IB_COUNT:
    case IB_SUM: break; /* the caller's to do */
    }
}

static bool is_uniform(const ib_interpreter *interpreter, const ib_instruction *instruction) {
    const ib_plan *plan = interpreter->tiling->plan;
    const ib_instruction_kind kind = instruction->kind;
    const bool reads = kind == IB_LOAD || kind == IB_GATHER;
    bool uniform = reads || kind == IB_SCALAR || kind == IB_OFFSET || kind == IB_CAST || kind == IB_APPLY ||
                   kind == IB_CHECK;
    for (int k = 0; k < instruction->arg_count; k++)
        uniform = uniform && interpreter->uniform[instruction->arg[k]];
    for (int a = 0; reads && a < plan->ndim; a++)
        uniform = uniform && plan->axis[a].stride[instruction->slot] == 0;
    return uniform;
}

/* Whether a value's buffer must outlast the tile. */
static bool lasts(const ib_interpreter *interpreter, int i) {
    return interpreter->uniform[i] || interpreter->tiling->plan->program->code[i].kind == IB_RUNNING;
}

/* Gives each value a buffer, reusing those of values that are no longer needed. Returns how many there are.
 */
static int number_buffers(ib_interpreter *interpreter, uint8_t *number) {
    const ib_program *program = interpreter->tiling->plan->program;
    uint8_t last_use[IB_MAX_INSTRUCTIONS], spare[IB_MAX_INSTRUCTIONS];
    for (int i = 0; i < program->count; i++) {
        last_use[i] = 0;
        for (int k = 0; k < program->code[i].arg_count; k++) last_use[program->code[i].arg[k]] = (uint8_t)i;
    }
    int count = 0, spare_count = 0;
    for (int i = 0; i < interpreter->count; i++) {
        const ib_instruction *instruction = &program->code[i];
        interpreter->uniform[i] = is_uniform(interpreter, instruction);
        if (instruction->kind >= IB_CHECK)
            number[i] = 0;
        else
            number[i] = spare_count > 0 && !lasts(interpreter, i) ? spare[--spare_count] : (uint8_t)count++;
        for (int k = 0; k < instruction->arg_count; k++) {
            const int arg = instruction->arg[k];
            if (last_use[arg] != i || lasts(interpreter, arg)) continue;
            spare[spare_count++] = number[arg];
            last_use[arg] = 0;
        }
    }
    return count;
}

/* Whether instruction i is a loop over each tile. */
static bool computes(const ib_interpreter *interpreter, int i) {
    const ib_instruction_kind kind = interpreter->tiling->plan->program->code[i].kind;
    return !interpreter->uniform[i] && kind != IB_LOAD && kind < IB_STORE;
}

static void start_prefetching(ib_interpreter *interpreter) {
    int portions = interpreter->tiling->plan->primitive == IB_REDUCE; /* one is the accumulator's */
    for (int i = 0; i < interpreter->tail; i++) portions += computes(interpreter, i);
    ib_prefetch_start(&interpreter->prefetcher, interpreter->tiling, portions);
}

static int find_tail(const ib_plan *plan, int count) {
    if (plan->primitive != IB_SCAN ||
        plan->axis[plan->kept].stride[ib_program_sink(plan->program)->slot] != 0)
        return count;
    while (plan->program->code[count - 1].kind != IB_RUNNING) count--;
    return count;
}

bool ib_interpreter_start(ib_interpreter *interpreter, const ib_tiling *tiling, int count) {
    const ib_program *program = tiling->plan->program;
    interpreter->tiling = tiling;
    interpreter->count = count;
    interpreter->tail = find_tail(tiling->plan, count);
    interpreter->faults = 0;
    interpreter->streams = ib_streaming_pays(tiling->plan);
    uint8_t number[IB_MAX_INSTRUCTIONS];
    const size_t buffers = (size_t)number_buffers(interpreter, number);
    ib_interpreter_find_per_row(interpreter);
    int widest = 1;
    for (int i = 0; i < count; i++) widest = (int)ib_max(widest, ib_size_of(program->code[i].type));
    /* The spare line keeps buffers from falling in the same cache sets. */
    const size_t bytes = ((size_t)(tiling->rows * tiling->cols * widest) / IB_CACHE_LINE + 1) * IB_CACHE_LINE;
    const bool fits = buffers * bytes <= sizeof interpreter->small;
    interpreter->heap = fits ? NULL : ib_cpu_quick_scratch(buffers * bytes);
    char *memory = fits ? interpreter->small : interpreter->heap;
    if (!memory) return false;
    for (int i = 0; i < count; i++)
        interpreter->value[i] = interpreter->buffer[i] = memory + number[i] * bytes;
    for (int i = 0; i < count; i++) {
        if (!interpreter->uniform[i]) continue;
        ib_tile tile;
        ib_tile_first(&tile, tiling);
        step(interpreter, i, &tile, interpreter->buffer[i]);
    }
    start_prefetching(interpreter);
    return true;
}

void ib_interpreter_stop(ib_interpreter *interpreter) {
    if (interpreter->streams) ib_simd.moves->end_streams();
    ib_cpu_quick_free(interpreter->heap);
}

/* The value that a lone store takes from the instruction before it is computed straight into the array. */
static char *destination(const ib_interpreter *interpreter, int i, const ib_tile *tile) {
    const ib_program *program = interpreter->tiling->plan->program;
    const ib_instruction *sink = ib_program_sink(program);
    if (i == program->count - 2 && sink->kind == IB_STORE && sink->arg[0] == i && !lasts(interpreter, i) &&
        !interpreter->streams) {
        const ib_rectangle target = ib_operand_rectangle(interpreter->tiling, tile, sink->slot);
        if (is_dense(target, tile, sink->type)) return target.data;
    }
    return interpreter->buffer[i];
}

static __attribute__((noinline)) void step_per_row(ib_interpreter *interpreter, int i, ib_tile tile) {
    tile.cols = 1;
    step(interpreter, i, &tile, interpreter->buffer[i]);
}

void ib_interpreter_run_part(ib_interpreter *interpreter, const ib_tile *tile, int first, int last) {
    const bool prefetches = interpreter->prefetcher.count > 0;
    if (prefetches && first == 0) ib_prefetch_aim(&interpreter->prefetcher, tile);
    for (int i = first; i < last; i++) {
        if (prefetches && computes(interpreter, i)) ib_prefetch_portion(&interpreter->prefetcher);
        if (interpreter->per_row[i])
            step_per_row(interpreter, i, *tile);
        else if (!interpreter->uniform[i])
            step(interpreter, i, tile, destination(interpreter, i, tile));
    }
}

void ib_interpreter_run_tail(ib_interpreter *interpreter, ib_tile tile) {
    const ib_instruction *code = interpreter->tiling->plan->program->code;
    if (ib_runs_along_lines(interpreter->tiling)) {
        tile.cols = 1;
    } else {
        for (int i = 0; i < interpreter->tail; i++)
            if (code[i].kind == IB_RUNNING)
                interpreter->value[i] =
                    interpreter->buffer[i] + (tile.rows - 1) * tile.cols * ib_size_of(code[i].type);
        tile.rows = 1;
    }
    ib_interpreter_run_part(interpreter, &tile, interpreter->tail, interpreter->count);
}
