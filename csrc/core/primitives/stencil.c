#include "core/primitives/stencil.h"

_Static_assert(IB_STENCIL_COUNT <= UINT8_MAX, "a stencil's number fits the `op` of an instruction");

const ib_stencil_info ib_stencils[] = {
#define IB_STENCIL(name, header, pixel, values, type, fields)                                                \
    {{#name, header, #type, fields}, IB_##pixel, values},
#include "core/stencils.def"
#undef IB_STENCIL
};

int64_t ib_stencil_tile_bytes(ib_stencil stencil, int64_t window_rows, int64_t window_cols, int64_t rows,
                              int64_t cols) {
    const ib_stencil_info *info = &ib_stencils[stencil];
    return (rows + window_rows - 1 + rows * info->column_values) * (cols + window_cols - 1) *
           ib_size_of(info->pixel);
}

bool ib_window_fits(ib_stencil stencil, int64_t rows, int64_t cols) {
    return rows > 0 && cols > 0 && rows < IB_STENCIL_BYTES && cols < IB_STENCIL_BYTES &&
           ib_stencil_tile_bytes(stencil, rows, cols, IB_LEAST_TILE_ROWS, IB_LEAST_TILE_COLS) <=
               IB_STENCIL_BYTES;
}
