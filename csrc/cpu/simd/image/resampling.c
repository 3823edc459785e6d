/* The CPU's loops for resampling. Vectors take the pixels whose taps are all inside the image, one in each
 * lane, and the tasks' own functions take the others. */
#include "cpu/simd/image/resampling_tiles.h"
#include "cpu/simd/task_loops.h"
#include "math/image/resampling/nearest.h"

/* In resampling_interior.h, which builds on the template. */
static void resample_interior(const ib_resample_args *args, tile at, const affine_columns *tables,
                              const tap_box *box);

#define W TYPED(vector)

#define T float
#define TYPED(name) name##_f32
#define WEIGHTED(name) name##_lanes_f32
#include "cpu/simd/image/resampling_template.h"
#undef T
#undef TYPED
#undef WEIGHTED

#include "cpu/simd/image/resampling_interior.h"

#define T double
#define TYPED(name) name##_f64
#define WEIGHTED(name) name##_lanes_f64
#include "cpu/simd/image/resampling_template.h"

IB_INLINE void copy_row(const ib_resample_args *args, ib_result_pixel start, int count, const row_places *row,
                        int64_t itemsize) {
    const int64_t plane = start.plane * args->plane_size, to = ib_result_offset(args, start);
    prefetch_next_tile(args, start, row, itemsize);
    if (!~row->inside) {
        for (int c = 0; c < count; c++) ib_copy_pixel(args, itemsize, plane + row->offsets[c], to + c);
        return;
    }
    for (int c = 0; c < count; c++) {
        const ib_result_pixel pixel = {start.plane, start.row, start.column + c};
        const int64_t from = row->inside >> c & 1    ? plane + row->offsets[c]
                             : row->outside >> c & 1 ? IB_FROM_OUTSIDE
                                                     : ib_nearest_offset(args, pixel);
        ib_copy_pixel(args, itemsize, from, to + c);
    }
}

static void run_nearest(const void *untyped, int64_t first, int64_t end) {
    const ib_resample_args own = *(const ib_resample_args *)untyped, *args = &own;
    const int axes = suits_vectors(args) ? (int)args->axes : 0;
    for (int64_t number = tiles_before(args, first); number < tiles_before(args, end); number++) {
        const tile at = tile_at(args, number);
        affine_columns tables[VECTOR_AXES];
        for (int axis = 0; axis < axes; axis++) tabulate_columns(untyped, at, axis, tables + axis);
        for (ib_result_pixel start = at.corner; start.row < at.corner.row + at.rows; start.row++) {
            int32_t firsts[VECTOR_AXES][TILE_WIDTH];
            double phases[TILE_WIDTH];
            row_places row;
            for (int axis = 0; axis < axes; axis++)
                locate_f64(untyped, start, at.columns, axis, tables + axis, firsts[axis], phases);
            place_row(args, firsts, axes, 1, 1, &row);
            if (!axes) row.inside = 0;
            switch (args->itemsize) {
            case 1: copy_row(args, start, at.columns, &row, 1); break;
            case 2: copy_row(args, start, at.columns, &row, 2); break;
            case 4: copy_row(args, start, at.columns, &row, 4); break;
            default: copy_row(args, start, at.columns, &row, 8);
            }
        }
    }
}

IB_TUNED_TASK_LOOP(resample_nearest, ib_resample_args, run_nearest);
IB_TUNED_TASK_LOOP(resample_f32, ib_resample_args, run_resample_f32);
IB_TUNED_TASK_LOOP(resample_f64, ib_resample_args, run_resample_f64);
IB_TASK_LOOP(tap_table_f32, ib_tap_table_args);
IB_TASK_LOOP(tap_table_f64, ib_tap_table_args);
IB_TUNED_TASK_LOOP(resample_axis_f32, ib_resample_axis_args, run_axis_f32);
IB_TUNED_TASK_LOOP(resample_axis_f64, ib_resample_axis_args, run_axis_f64);
IB_TUNED_TASK_LOOP(bridge_holes_f32, ib_bridge_holes_args, run_bridge_f32);
IB_TUNED_TASK_LOOP(bridge_holes_f64, ib_bridge_holes_args, run_bridge_f64);
