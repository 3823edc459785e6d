/* One block owns one tile. Its threads copy it with its halo to shared memory, and then take its pixels in C
 * order, so that a warp reads and writes neighbours. primitives/stencil.c includes the stencil's header, and
 * names its function and its struct. */
#include "cuda/kernels/launch.h"
#include "math/image/window.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_pixel;

struct ib_stencil_args {
    ib_stencil_image image;
    IB_STENCIL_STRUCT own;
};

/* Calls visit(y, x) for this thread's share of a rectangle, with no division at each step. */
template <typename Visit> IB_INLINE void ib_share_out(int rows, int cols, Visit visit) {
    const int down = IB_BLOCK / (unsigned)cols, across = IB_BLOCK - down * cols;
    int y = threadIdx.x / (unsigned)cols, x = threadIdx.x - y * cols;
    while (y < rows) {
        visit(y, x);
        x += across, y += down;
        if (x >= cols) x -= cols, y++;
    }
}

/* Returns whether this thread met a NaN. */
IB_INLINE bool ib_load_tile(ib_pixel *tile, const ib_stencil_image &image, const ib_tile_place &place,
                            int rows, int cols) {
    const ib_pixel *plane = (const ib_pixel *)image.pixels + place.plane * image.y.length * image.x.length;
    const int64_t top = place.top - image.y.before, left = place.left - image.x.before;
    bool met_nan = false;
    const auto put = [&](int y, int x, ib_pixel value) {
        tile[y * cols + x] = value;
        if (IB_PIXELS_ARE_FLOATS) met_nan |= value != value;
    };
    if (top >= 0 && left >= 0 && top + rows <= image.y.length && left + cols <= image.x.length) {
        const ib_pixel *corner = plane + top * image.x.length + left;
        ib_share_out(rows, cols, [&](int y, int x) { put(y, x, corner[y * image.x.length + x]); });
    } else {
        const ib_pixel constant = *(const ib_pixel *)&image.constant;
        ib_share_out(rows, cols, [&](int y, int x) {
            const int64_t row = ib_index_in_tile(&image.y, place.top, y);
            const int64_t col = ib_index_in_tile(&image.x, place.left, x);
            put(y, x, row < 0 || col < 0 ? constant : plane[row * image.x.length + col]);
        });
    }
    return met_nan;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_stencil_args args) {
    extern __shared__ ib_pixel tile[];
    const ib_stencil_image &image = args.image;
    const ib_tile_place place = ib_place_of_tile(&image, blockIdx.x);
    ib_window window;
    window.rows = image.y.size, window.cols = image.x.size;
    window.pitch = place.cols + window.cols - 1;
    window.plane = place.rows * window.pitch;
    const int padded_rows = place.rows + window.rows - 1;
    window.may_hold_nan = __syncthreads_or(ib_load_tile(tile, image, place, padded_rows, window.pitch));

    ib_pixel *columns = tile + padded_rows * window.pitch;
#if IB_HAS_COLUMN_FUNCTION
    ib_share_out(place.rows, window.pitch, [&](int y, int x) {
        const int at = y * window.pitch + x;
        IB_PASTE(IB_STENCIL_FUNCTION, _column)(&args.own, tile + at, &window, columns + at);
    });
    __syncthreads();
#endif
    const int64_t first = (place.plane * image.y.length + place.top) * image.x.length + place.left;
    ib_share_out(place.rows, place.cols, [&](int y, int x) {
        const int at = y * window.pitch + x;
        window.pixel = first + y * image.x.length + x;
        window.columns = columns + at;
        IB_STENCIL_FUNCTION(&args.own, tile + at, &window);
    });
}
