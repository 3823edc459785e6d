#include "cpu/primitives/products.h"

#include "core/interrupt.h"
#include "cpu/interpreter/work_sharing.h"
#include "cpu/simd/rows.h"
#include "math/scan_order.h"

#define FEW_LINES 8  /* too few to fill vectors side by side */
#define MIN_SHARE 64 /* lines that are worth a thread */

/* The load that a running value takes `part` of, through any casts, or NULL. */
static const ib_instruction *load_behind(const ib_program *program, const ib_instruction *running,
                                         ib_op part) {
    const ib_instruction *next = &program->code[running->arg[0]];
    if (next->kind == IB_CAST && next->type == running->type) next = &program->code[next->arg[0]];
    if (next->kind != IB_APPLY || next->op != part) return NULL;
    next = &program->code[next->arg[0]];
    return next->kind == IB_LOAD ? next : NULL;
}

bool ib_find_product(ib_product *product, const ib_plan *plan) {
    const ib_program *program = plan->program;
    const ib_axis *line = &plan->axis[plan->kept];
    if (plan->primitive != IB_SCAN || line->stride[ib_program_sink(program)->slot] != 0 ||
        line->extent > IB_SCAN_BLOCK)
        return false;
    int first = 0;
    while (first < program->count && program->code[first].kind != IB_RUNNING)
        if (program->code[first++].checks) return false;
    if (first + 2 >= program->count) return false;
    for (int i = first + 2; i < program->count; i++)
        if (program->code[i].kind == IB_RUNNING) return false;
    const ib_instruction *mantissa = &program->code[first], *exponent = mantissa + 1;
    if (mantissa->op != IB_OP_multiply || mantissa->type != IB_f64 || exponent->kind != IB_RUNNING ||
        exponent->op != IB_OP_add || (exponent->type != IB_i32 && exponent->type != IB_i64))
        return false;
    const ib_instruction *load = load_behind(program, mantissa, IB_OP_mantissa);
    if (!load || load != load_behind(program, exponent, IB_OP_exponent)) return false;
    uintptr_t places = plan->address[load->slot];
    for (int a = 0; a < plan->ndim; a++) places |= (uintptr_t)plan->axis[a].stride[load->slot];
    *product = (ib_product){load, first};
    return (load->type == IB_f32 || load->type == IB_f64) &&
           places % (uintptr_t)ib_size_of(load->type) == 0 &&
           plan->axis[ib_longest_axis(plan, 0, plan->kept)].extent >= FEW_LINES;
}

static void multiply_lines(ib_interpreter *interpreter, int64_t index, void *context) {
    const ib_product *product = context;
    const ib_tiling *tiling = interpreter->tiling;
    const ib_plan *plan = tiling->plan;
    if (ib_interrupted()) return;
    ib_tile tile;
    ib_tile_first(&tile, tiling);
    ib_tile_advance(&tile, tiling, 0, plan->kept, index);
    _Alignas(IB_CACHE_LINE) int64_t exponents[IB_TILE_BYTES / sizeof(int64_t)];
    ib_simd.rows->multiply_columns((double *)interpreter->buffer[product->mantissa], exponents,
                                   ib_operand_rectangle(tiling, &tile, product->load->slot),
                                   plan->axis[plan->kept].extent, tile.cols, product->load->type);
    char *running = interpreter->buffer[product->mantissa + 1];
    if (plan->program->code[product->mantissa + 1].type == IB_i64)
        memcpy(running, exponents, (size_t)tile.cols * sizeof *exponents);
    else
        ib_simd.casts->cast[IB_i64][IB_i32](running, exponents, NULL, NULL, tile.cols);
    ib_interpreter_run_tail(interpreter, tile);
}

bool ib_run_product(ib_product product, const ib_plan *plan, unsigned *faults) {
    const int64_t capacity = ib_tile_capacity(plan->program);
    const int threads = ib_threads_for(plan, capacity);
    const int beside = plan->axis[plan->kept - 1].extent >= FEW_LINES ? plan->kept - 1
                                                                      : ib_longest_axis(plan, 0, plan->kept);
    const int64_t lines = plan->axis[beside].extent;
    const int64_t pieces = ib_divide_up(threads, ib_plan_size(plan, 0, plan->kept) / lines);
    const int64_t share = ib_max(MIN_SHARE, ib_divide_up(lines, pieces));
    const ib_tiling tiling = {plan, plan->kept, beside, 1, ib_min(ib_min(share, lines), capacity)};
    return ib_share_work(&tiling, threads, ib_tile_count(&tiling, 0, plan->kept), multiply_lines, &product,
                         faults);
}
