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

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_stencil_args args) {
    extern __shared__ ib_pixel tile[];
    const ib_stencil_image &image = args.image;
    const ib_tile_place place = ib_place_of_tile(&image, blockIdx.x);
    ib_window window;
    window.rows = IB_FIXED_SIDE ? IB_FIXED_SIDE : image.y.size;
    window.cols = IB_FIXED_SIDE ? IB_FIXED_SIDE : image.x.size;
    window.pitch = place.cols + window.cols - 1;
    window.plane = place.rows * window.pitch;
    const int padded_rows = place.rows + window.rows - 1;
    window.may_hold_nan = __syncthreads_or(ib_load_tile(tile, image, place, padded_rows, window.pitch));

    ib_pixel *columns = tile + padded_rows * window.pitch;
#if IB_HAS_COLUMN_FUNCTION
    IB_NO_UNROLL
    for (int k = threadIdx.x; k < window.plane; k += IB_BLOCK)
        IB_PASTE(IB_STENCIL_FUNCTION, _column)(&args.own, tile + k, &window, columns + k);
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
