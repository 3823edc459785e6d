/* One block owns one tile. Its threads copy it with its halo to shared memory, and then take its pixels so
 * that a warp reads and writes neighbours. primitives/stencil.c includes the stencil's header, and names its
 * function and its struct. For a small square it also fixes the window's side and the tile's shape. */
#include "cuda/kernels/launch.h"
#include "math/image/window.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_pixel;

struct ib_stencil_args {
    ib_stencil_image image;
    IB_STENCIL_STRUCT own;
};

#define IB_COLUMN_FUNCTION IB_PASTE(IB_STENCIL_FUNCTION, _column)

#ifdef IB_FIXED_SIDE

/* A thread owns a run of pixels down one column. Every offset in the tile is then a constant, and windows
 * that overlap share their loads. A tile that passes the image's end is still loaded whole. */
#define IB_HALO (IB_FIXED_SIDE - 1)
#define IB_PITCH (IB_TILE_COLS + IB_HALO)
#define IB_PADDED_ROWS (IB_TILE_ROWS + IB_HALO)
#define IB_RUN (IB_TILE_ROWS * IB_TILE_COLS / IB_BLOCK)

/* Loads COLS columns of the padded tile, from `first` on. Returns whether this thread met a NaN. */
template <unsigned COLS>
IB_INLINE bool ib_load_columns(ib_pixel *tile, const ib_stencil_image &image, const ib_tile_place &place,
                               int first) {
    constexpr int step = IB_BLOCK / COLS, most = (IB_PADDED_ROWS + step - 1) / step;
    const int x = first + threadIdx.x % COLS, y = threadIdx.x / COLS;
    if (y >= step || y >= IB_PADDED_ROWS) return false;
    const ib_pixel *plane = (const ib_pixel *)image.pixels + place.plane * image.y.length * image.x.length;
    const int64_t col = ib_index_in_tile(&image.x, place.left, x), top = place.top - image.y.before;
    ib_pixel *to = tile + y * IB_PITCH + x;
    bool met_nan = false;
    const auto put = [&](int k, ib_pixel value) {
        to[k * step * IB_PITCH] = value;
        if (IB_PIXELS_ARE_FLOATS) met_nan |= value != value;
    };
    if (col >= 0 && top >= 0 && top + IB_PADDED_ROWS <= image.y.length) {
        const ib_pixel *from = plane + (top + y) * image.x.length + col;
#pragma unroll
        for (int k = 0; k < most; k++, from += step * image.x.length)
            if (k < most - 1 || y + k * step < IB_PADDED_ROWS) put(k, *from);
        return met_nan;
    }
    IB_NO_UNROLL
    for (int k = 0; y + k * step < IB_PADDED_ROWS; k++) {
        const int64_t row = ib_index_in_tile(&image.y, place.top, y + k * step);
        put(k, (row | col) < 0 ? *(const ib_pixel *)&image.constant : plane[row * image.x.length + col]);
    }
    return met_nan;
}

IB_INLINE void ib_filter_tile(const ib_stencil_args &args, const ib_tile_place &place, ib_pixel *tile) {
    const ib_stencil_image &image = args.image;
    ib_window window = {IB_FIXED_SIDE, IB_FIXED_SIDE, IB_PITCH, IB_TILE_ROWS * IB_PITCH};
    const bool met_nan = ib_load_columns<IB_TILE_COLS>(tile, image, place, 0);
    window.may_hold_nan =
        __syncthreads_or(met_nan | ib_load_columns<IB_HALO>(tile, image, place, IB_TILE_COLS));

    const int x = threadIdx.x % IB_TILE_COLS, y = threadIdx.x / IB_TILE_COLS * IB_RUN, own = y * IB_PITCH + x;
    ib_pixel *columns = tile + IB_PADDED_ROWS * IB_PITCH;
#if IB_HAS_COLUMN_FUNCTION
    const auto do_column = [&](int k) { IB_COLUMN_FUNCTION(&args.own, tile + k, &window, columns + k); };
    if (IB_PIXELS_ARE_FLOATS && window.may_hold_nan) {
        IB_NO_UNROLL
        for (int k = threadIdx.x; k < window.plane; k += IB_BLOCK) do_column(k);
    } else {
#pragma unroll
        for (int k = 0; k < IB_RUN; k++) do_column(own + k * IB_PITCH);
        IB_NO_UNROLL
        for (unsigned k = threadIdx.x; k < IB_TILE_ROWS * IB_HALO; k += IB_BLOCK)
            do_column(k / IB_HALO * IB_PITCH + IB_TILE_COLS + k % IB_HALO);
    }
    __syncthreads();
#endif
    if (x >= place.cols) return;
    window.pixel = (place.plane * image.y.length + place.top + y) * image.x.length + place.left + x;
    constexpr int unrolled = IB_HAS_COLUMN_FUNCTION ? 1 : IB_RUN; /* rows share no column's values */
#pragma unroll unrolled
    for (int k = 0; k < IB_RUN; k++, window.pixel += image.x.length) {
        if (y + k >= place.rows) return;
        window.columns = columns + own + k * IB_PITCH;
        IB_STENCIL_FUNCTION(&args.own, tile + own + k * IB_PITCH, &window);
    }
}

#else

/* A thread's place in a rectangle whose pixels the block's threads take in turn. It steps without dividing.
 */
struct ib_cursor {
    int cols, down, across, y, x;
    __device__ explicit ib_cursor(int width)
        : cols(width), down(IB_BLOCK / (unsigned)width), across(IB_BLOCK - down * width),
          y(threadIdx.x / (unsigned)width), x(threadIdx.x - y * width) {}
    __device__ void step() {
        x += across, y += down;
        if (x >= cols) x -= cols, y++;
    }
};

#define IB_LOADS_IN_FLIGHT 4 /* of each thread, to hide the memory's latency */

/* Returns whether this thread met a NaN. */
IB_INLINE bool ib_load_tile(ib_pixel *tile, const ib_stencil_image &image, const ib_tile_place &place,
                            int rows, int cols) {
    const ib_pixel *plane = (const ib_pixel *)image.pixels + place.plane * image.y.length * image.x.length;
    const int64_t top = place.top - image.y.before, left = place.left - image.x.before;
    bool met_nan = false;
    int next = threadIdx.x;
    const auto put = [&](ib_pixel value) {
        tile[next] = value;
        next += IB_BLOCK;
        if (IB_PIXELS_ARE_FLOATS) met_nan |= value != value;
    };
    ib_cursor at(cols);
    if (top >= 0 && left >= 0 && top + rows <= image.y.length && left + cols <= image.x.length) {
        const ib_pixel *corner = plane + top * image.x.length + left;
        IB_NO_UNROLL
        while (next + (IB_LOADS_IN_FLIGHT - 1) * IB_BLOCK < rows * cols) {
            ib_pixel values[IB_LOADS_IN_FLIGHT];
            for (ib_pixel &value : values) value = corner[at.y * image.x.length + at.x], at.step();
            for (ib_pixel value : values) put(value);
        }
    }
    IB_NO_UNROLL
    for (; at.y < rows; at.step()) {
        const int64_t row = ib_index_in_tile(&image.y, place.top, at.y);
        const int64_t col = ib_index_in_tile(&image.x, place.left, at.x);
        put((row | col) < 0 ? *(const ib_pixel *)&image.constant : plane[row * image.x.length + col]);
    }
    return met_nan;
}

IB_INLINE void ib_filter_tile(const ib_stencil_args &args, const ib_tile_place &place, ib_pixel *tile) {
    const ib_stencil_image &image = args.image;
    ib_window window = {image.y.size, image.x.size};
    window.pitch = place.cols + window.cols - 1;
    window.plane = place.rows * window.pitch;
    const int padded_rows = place.rows + window.rows - 1;
    window.may_hold_nan = __syncthreads_or(ib_load_tile(tile, image, place, padded_rows, window.pitch));

    ib_pixel *columns = tile + padded_rows * window.pitch;
#if IB_HAS_COLUMN_FUNCTION
    IB_NO_UNROLL
    for (int k = threadIdx.x; k < window.plane; k += IB_BLOCK)
        IB_COLUMN_FUNCTION(&args.own, tile + k, &window, columns + k);
    __syncthreads();
#endif
    const int64_t first = (place.plane * image.y.length + place.top) * image.x.length + place.left;
    IB_NO_UNROLL
    for (ib_cursor at(place.cols); at.y < place.rows; at.step()) {
        const int k = at.y * window.pitch + at.x;
        window.pixel = first + at.y * image.x.length + at.x;
        window.columns = columns + k;
        IB_STENCIL_FUNCTION(&args.own, tile + k, &window);
    }
}

#endif

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_stencil_args args) {
    extern __shared__ ib_pixel tile[];
    ib_filter_tile(args, ib_place_of_tile(&args.image, blockIdx.x), tile);
}
