/* One axis of the exact Euclidean distance transform: the lower envelope of parabolas, in linear time, after
 * Meijster, Roerdink and Hesselink (2000) and Felzenszwalb and Huttenlocher (2012). */
#ifndef IB_MATH_IMAGE_DISTANCES_H
#define IB_MATH_IMAGE_DISTANCES_H

#include "math/types.h"

/* height + (spacing * (x - vertex))², which is the lowest from x = start on. */
typedef struct {
    double height;
    int32_t vertex, start;
} ib_parabola;

/* The image has the shape (any, length, inner), and a line runs along its middle axis. An item takes
 * `lines_each` lines in turn. Entry k of its stack is stacks[item * item_step + k * entry_step]. */
typedef struct {
    double *squares;  /* the squared distances over the axes so far: inf where those hold no background */
    int32_t *nearest; /* NULL, or gets the place along the line from which each distance came */
    ib_parabola *stacks;
    int64_t item_step, entry_step;
    int64_t lines, lines_each, length, inner;
    double spacing;
} ib_envelopes;

/* The first x at which a parabola is strictly below an earlier one, kept within [0, length]. If the spacing
 * and the heights are whole numbers below 2^53, the quotient's floor is exact. */
IB_INLINE int64_t ib_parabola_start(const ib_envelopes *args, ib_parabola earlier, int64_t vertex,
                                    double height) {
    const double run = args->spacing * args->spacing * (double)(vertex - earlier.vertex);
    const double twice = floor((height - earlier.height) / run) + (double)(vertex + earlier.vertex);
    return twice < 0 ? 0 : twice >= 2 * (double)args->length ? args->length : (int64_t)twice / 2 + 1;
}

/* Returns how many parabolas the envelope has. */
IB_INLINE int64_t ib_build_envelope(const ib_envelopes *args, ib_parabola *stack, const double *line) {
    ib_parabola top = {0, 0, 0};
    int64_t count = 0;
    for (int64_t x = 0; x < args->length; x++) {
        const double height = line[x * args->inner];
        if (height > 0x1p1023) continue;
        int64_t start = 0;
        while (count && (start = ib_parabola_start(args, top, x, height)) <= top.start)
            if (--count) top = stack[(count - 1) * args->entry_step];
        if (start == args->length) continue;
        top.height = height, top.vertex = (int32_t)x, top.start = (int32_t)start;
        stack[count++ * args->entry_step] = top;
    }
    return count;
}

IB_INLINE void ib_lower_envelopes(const ib_envelopes *args, int64_t item) {
    ib_parabola *stack = args->stacks + item * args->item_step;
    const int64_t first = item * args->lines_each, inner = args->inner;
    for (int64_t line = first; line < first + args->lines_each && line < args->lines; line++) {
        const int64_t origin = line / inner * inner * args->length + line % inner;
        int64_t count = ib_build_envelope(args, stack, args->squares + origin);
        if (!count && args->nearest)
            for (int64_t x = 0; x < args->length; x++) args->nearest[origin + x * inner] = 0;
        for (int64_t x = args->length - 1; count; x--) {
            const ib_parabola lowest = stack[(count - 1) * args->entry_step];
            const double step = (double)(x - lowest.vertex) * args->spacing;
            args->squares[origin + x * inner] = lowest.height + step * step;
            if (args->nearest) args->nearest[origin + x * inner] = lowest.vertex;
            count -= x == lowest.start;
        }
    }
}

#endif
