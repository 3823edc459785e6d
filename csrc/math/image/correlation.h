/* Correlation: sums of weighted pixels. A sum starts at +0, and takes its taps in C order, each by one FMA. A
 * tap of weight 0 is left out, so that it passes on no NaN or inf. */
#ifndef IB_MATH_IMAGE_CORRELATION_H
#define IB_MATH_IMAGE_CORRELATION_H

#include "math/image/window.h"
#include "math/intrinsics.h"

/* So many weights fit among a stencil's arguments, which a GPU reads fastest and which need no upload. */
#define IB_FEW_WEIGHTS 128

/* The words of each axis in `axes` of ib_correlate_nd_args. */
enum { IB_AXIS_LENGTH, IB_AXIS_SIZE, IB_AXIS_BEFORE, IB_AXIS_BOUNDARY, IB_AXIS_WORDS };

/* The flat index of the first pixel of the line that row `row` of a window covers, or -1 if that is all
 * constant. The window's own pixel is in line `line`. Both count through the `count` axes ahead of the last
 * in C order. */
IB_INLINE int64_t ib_line_of_window_row(const int64_t *axes, int64_t count, int64_t line, int64_t row) {
    int64_t start = 0, stride = axes[count * IB_AXIS_WORDS + IB_AXIS_LENGTH];
    for (int64_t a = count - 1; a >= 0; a--) {
        const int64_t *axis = axes + a * IB_AXIS_WORDS;
        const int64_t length = axis[IB_AXIS_LENGTH], size = axis[IB_AXIS_SIZE];
        const int64_t wanted = (a ? line % length + row % size : line + row) - axis[IB_AXIS_BEFORE];
        const int64_t index = ib_index_within(wanted, length, (ib_boundary)axis[IB_AXIS_BOUNDARY]);
        if (index < 0) return -1;
        start += index * stride;
        if (a) stride *= length, line /= length, row /= size;
    }
    return start;
}

#define TYPED(stem) IB_PASTE(stem##_, TAG)

#define TAG f32
#define T float
#define LEAST_WEIGHT 0x1p-100f
#include "math/image/correlation_template.h"

#define TAG f64
#define T double
#define LEAST_WEIGHT 0x1p-900
#include "math/image/correlation_template.h"

#undef TYPED

#endif
