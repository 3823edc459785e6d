/* One loop for each row of math/libm.def and each of its types. ops.c enters them in the table. */
#include "cpu/simd/libm_loops.h"
#include "math/libm.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* most complex functions are not meant to vectorise */
#endif

#define ARGUMENTS_1 x[i]
#define ARGUMENTS_2 x[i], y[i]

#define PLAIN_LOOP(name, tag, part, arity)                                                                   \
    IB_INDEPENDENT                                                                                           \
    for (int64_t i = 0; i < n; i++) result[i] = ib_##name##_##tag(ARGUMENTS_##arity);

/* For a function with a rare path (see IB_JOIN_PATHS). A vector loop takes a stretch of elements through the
 * common path, and a second pass redoes the rare ones, if it met any. That pass needs the inputs, so they
 * are copied first if the results will overwrite them. */
#define STRETCH 256
#define SPLIT_LOOP(name, tag, part, arity)                                                                   \
    for (int64_t start = 0; start < n; start += STRETCH) {                                                   \
        const int64_t count = n - start < STRETCH ? n - start : STRETCH;                                     \
        ib_##tag copy[STRETCH], *output = result + start;                                                    \
        const ib_##tag *input = x == result ? memcpy(copy, output, (size_t)count * sizeof *x) : x + start;   \
        FLAG_##part any_rare = 0;                                                                            \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < count; i++) {                                                                \
            const ib_##tag value = input[i];                                                                 \
            any_rare |= ib_##name##_is_rare_##tag(value) ? 1 : 0;                                            \
            output[i] = ib_##name##_common_##tag(value);                                                     \
        }                                                                                                    \
        for (int64_t i = 0; any_rare && i < count; i++)                                                      \
            if (ib_##name##_is_rare_##tag(input[i])) output[i] = ib_##name##_rare_##tag(input[i]);           \
    }

/* The functions with a rare path. The comma makes SPLIT_LOOP the second argument of SECOND, in
 * DEFINE_LOOP. Any other name stays one argument, which leaves PLAIN_LOOP second. */
#define LOOP_OF_sin_f32 , SPLIT_LOOP
#define LOOP_OF_sin_f64 , SPLIT_LOOP
#define LOOP_OF_cos_f32 , SPLIT_LOOP
#define LOOP_OF_cos_f64 , SPLIT_LOOP
#define LOOP_OF_tan_f32 , SPLIT_LOOP
#define LOOP_OF_tan_f64 , SPLIT_LOOP
#define LOOP_OF_exp_c64 , SPLIT_LOOP
#define LOOP_OF_exp_c128 , SPLIT_LOOP
#define SECOND_(first, second, ...) second
#define SECOND(...) SECOND_(__VA_ARGS__, )

/* A flag as wide as the parts keeps the vectors of a loop all one length. */
#define FLAG_f32 uint32_t
#define FLAG_f64 uint64_t

#define DEFINE_LOOP(tag, part, name, arity)                                                                  \
    void IB_LIBM_LOOP(name, tag)(void *out, const void *a, const void *b, const void *c, int64_t n) {        \
        ib_##tag *result = out;                                                                              \
        const ib_##tag *x = a, *y = b;                                                                       \
        (void)y, (void)c;                                                                                    \
        SECOND(LOOP_OF_##name##_##tag, PLAIN_LOOP)(name, tag, part, arity)                                   \
    }

#define IB_OP(name, arity, types, ...) IB_EACH_##types(DEFINE_LOOP, name, arity)
#include "math/libm.def"
