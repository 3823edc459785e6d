/* Writes a tile to the places that its offsets give. Rows take effect one after another; the elements of
 * one row all go to different places. */
#include "cpu/interpreter/interpreter.h"
#include "cpu/simd/rows.h"

#define STRETCH 128 /* elements that are combined at once */

static void convert(void *out, ib_dtype to, const void *x, ib_dtype from, int64_t n) {
    ib_simd.casts->cast[from][to](out, x, NULL, NULL, n);
}

/* Combines up to STRETCH elements of one row, and returns their faults. */
static unsigned update(const ib_instruction *sink, ib_dtype type, ib_rectangle target, ib_rectangle offsets,
                       const void *values, int64_t n) {
    ib_scalar elements[STRETCH], widened[STRETCH], results[STRETCH];
    const int size = ib_size_of(sink->type);
    const ib_rectangle fetched = ib_dense_rectangle(elements, n, size);
    int64_t places[STRETCH];
    const ib_rectangle dense = ib_dense_rectangle(places, n, sizeof *places);
    if (offsets.col_stride) ib_simd.moves->copy(dense, offsets, 1, n, sizeof *places);
    ib_simd.moves->gather(fetched.data, target, offsets.col_stride ? &dense : &offsets, 1, 1, n, size);
    convert(widened, type, elements, sink->type, n);
    unsigned faults = 0;
    if (sink->checks)
        faults = ib_simd.checked->op[sink->op][type](results, widened, values, n);
    else
        ib_simd.ops->op[sink->op][type](results, widened, values, NULL, n);
    if (sink->checks && ib_is_integer(sink->type))
        faults |= ib_simd.checked->cast[type][sink->type](elements, results, NULL, n);
    else
        convert(elements, sink->type, results, ib_op_result_type(sink->op, type), n);
    ib_simd.moves->scatter(target, fetched, offsets, 1, n, size);
    return faults;
}

static ib_rectangle from_element(ib_rectangle r, int64_t row, int64_t col) {
    return (ib_rectangle){ib_element(r, row, col), r.row_stride, r.col_stride};
}

unsigned ib_interpreter_scatter(const ib_interpreter *interpreter, const ib_instruction *sink,
                                const ib_tile *tile) {
    const ib_dtype type = ib_value_type(interpreter->tiling->plan->program, sink->arg[0]);
    const int size = ib_size_of(type);
    const ib_rectangle target = ib_operand_rectangle(interpreter->tiling, tile, sink->slot);
    const ib_rectangle offsets = ib_operand_rectangle(interpreter->tiling, tile, sink->slot - 1);
    const ib_rectangle values = ib_dense_rectangle(interpreter->value[sink->arg[0]], tile->cols, size);
    if (sink->kind == IB_PUT) {
        ib_simd.moves->scatter(target, values, offsets, tile->rows, tile->cols, size);
        return 0;
    }
    const bool dense = tile->cols == 1 || (offsets.col_stride == 0 && target.col_stride == size);
    const bool in_place =
        dense && !sink->checks && type == sink->type && ib_op_result_type(sink->op, type) == type;
    if (in_place && tile->cols == 1 && ib_simd.rows->update[sink->op][type]) {
        ib_simd.rows->update[sink->op][type](target.data, offsets, values.data, tile->rows);
        return 0;
    }
    ib_loop *const op = ib_simd.ops->op[sink->op][type];
    unsigned faults = 0;
    for (int64_t row = 0; row < tile->rows; row++) {
        if (in_place) {
            char *elements = ib_element(target, row, 0) + *(const int64_t *)ib_element(offsets, row, 0);
            op(elements, elements, ib_element(values, row, 0), NULL, tile->cols);
            continue;
        }
        for (int64_t col = 0; col < tile->cols; col += STRETCH)
            faults |= update(sink, type, from_element(target, row, col), from_element(offsets, row, col),
                             ib_element(values, row, col), ib_min(STRETCH, tile->cols - col));
    }
    return faults;
}
