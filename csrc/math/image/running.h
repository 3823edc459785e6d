/* The least key or the sum in a window that runs along each line, at a cost that does not grow with the
 * window: the scheme of van Herk, and of Gil and Werman.
 *
 * A line's results are cut into blocks, none longer than the window. The windows of one block start within a
 * block of pixels and end within another, so each result joins a suffix of the first, the pixels between,
 * and a prefix of the second. Nothing is ever subtracted, so a bright pixel touches only its own windows.
 * Blocks are short, to keep a GPU's threads many and brief. For a long window, a first task therefore
 * totals each block.
 *
 * An item is one block of one line. Consecutive items lie side by side along the inner axis. */
#ifndef IB_MATH_IMAGE_RUNNING_H
#define IB_MATH_IMAGE_RUNNING_H

#include "math/image/boundary.h"
#include "math/image/pixel_keys.h"
#include "math/intrinsics.h"

typedef struct {
    void *out;          /* (outer, blocks, inner) totals, or (outer, length, inner) results */
    const void *pixels; /* (outer, length, inner) */
    const void *totals; /* NULL unless a window spans two blocks or more */
    int64_t length, inner;
    int64_t size, start; /* result i covers `size` pixels from i + start on */
    int64_t block, blocks;
    int64_t boundary, cval; /* the bits of a pixel */
    int64_t itemsize, adds, only_totals;
    ib_key_rule rule;
    double divisor; /* of a sum */
} ib_running;

/* The most items that one call takes. */
#ifdef __CUDACC_RTC__
#define IB_RUNNING_LANES 1
#else
#define IB_RUNNING_LANES 1024
#endif

#define IB_RUNNING_ADDS 0
#define IB_RUNNING_TAG i8
#include "math/image/running_template.h"
#define IB_RUNNING_TAG i16
#include "math/image/running_template.h"
#define IB_RUNNING_TAG i32
#include "math/image/running_template.h"
#define IB_RUNNING_TAG i64
#include "math/image/running_template.h"
#undef IB_RUNNING_ADDS
#define IB_RUNNING_ADDS 1
#define IB_RUNNING_TAG f32
#include "math/image/running_template.h"
#define IB_RUNNING_TAG f64
#include "math/image/running_template.h"
#undef IB_RUNNING_ADDS

/* Runs `lanes` items from `item` on, which must not pass the end of the inner axis. */
IB_INLINE void ib_run_windows(const ib_running *r, int64_t item, int lanes) {
    if (r->adds && r->itemsize == 4)
        ib_run_windows_f32(r, item, lanes);
    else if (r->adds)
        ib_run_windows_f64(r, item, lanes);
    else if (r->itemsize == 1)
        ib_run_windows_i8(r, item, lanes);
    else if (r->itemsize == 2)
        ib_run_windows_i16(r, item, lanes);
    else if (r->itemsize == 4)
        ib_run_windows_i32(r, item, lanes);
    else
        ib_run_windows_i64(r, item, lanes);
}

IB_INLINE void ib_running_window(const ib_running *r, int64_t item) { ib_run_windows(r, item, 1); }

#endif
