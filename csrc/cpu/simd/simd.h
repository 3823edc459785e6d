/* The inner loops. Each file in this folder is compiled once for each instruction set, named by IB_ISA.
 * Counts are positive, and pointers are aligned to their element's parts unless a comment says otherwise. */
#ifndef IB_CPU_SIMD_H
#define IB_CPU_SIMD_H

#include "core/program.h"
#include "cpu/simd/order.h"
#include "math/offsets.h"

/* A tile is at most this many bytes of the program's widest type, so that a few stay in the L1 cache. */
#define IB_TILE_BYTES 8192
#define IB_CACHE_LINE 64

/* Dense operands. `out` may be the very same elements as an input, but may not otherwise overlap one. */
typedef void ib_loop(void *out, const void *a, const void *b, const void *c, int64_t n);

typedef struct {
    ib_loop *op[IB_OP_COUNT][IB_DTYPE_COUNT];
} ib_op_loops;

typedef struct {
    ib_loop *cast[IB_DTYPE_COUNT][IB_DTYPE_COUNT]; /* [from][to] */
} ib_cast_loops;

/* As an ib_loop with an integer result. Returns the IB_FAULT_ bits that it met. */
typedef unsigned ib_checked_loop(void *out, const void *a, const void *b, int64_t n);

typedef struct {
    ib_checked_loop *op[IB_OP_COUNT][IB_DTYPE_COUNT];
    ib_checked_loop *cast[IB_DTYPE_COUNT][IB_DTYPE_COUNT];
    /* ORs each float's class (math/faults.h) into its byte, and returns the OR of those bytes. */
    unsigned (*classify[IB_DTYPE_COUNT])(uint8_t *classes, const void *x, int64_t n);
} ib_checked_loops;

/* Where a rows × cols rectangle of elements lies. Strides are in bytes, with any alignment. */
typedef struct {
    char *data;
    int64_t row_stride, col_stride;
} ib_rectangle;

static inline char *ib_element(ib_rectangle r, int64_t row, int64_t col) {
    return r.data + row * r.row_stride + col * r.col_stride;
}

typedef struct {
    /* With several rows, at most a tile. */
    void (*copy)(ib_rectangle to, ib_rectangle from, int64_t rows, int64_t cols, int size);
    /* The byte offsets of integers (math/offsets.h). Returns whether any is out of range. */
    bool (*offsets[IB_DTYPE_COUNT])(int64_t *out, const void *indices, ib_table_axis axis, int64_t n);
    /* Copies to a dense rectangle, with each element moved by the sum of up to three int64 byte offsets.
     * Along a row, those are dense or all the same. */
    void (*gather)(char *out, ib_rectangle from, const ib_rectangle *offsets, int count, int64_t rows,
                   int64_t cols, int size);
    /* As `copy`, row by row, with each element of `to` moved by its int64 byte offset. */
    void (*scatter)(ib_rectangle to, ib_rectangle from, ib_rectangle offsets, int64_t rows, int64_t cols,
                    int size);
    /* Packs the elements that are kept. It may write one element more. */
    void (*compact)(void *out, const void *x, const ib_b8 *keep, int64_t n, int size);
    void (*count)(int64_t *out, int64_t first, int64_t step, int64_t n);
    /* memcpy by non-temporal stores, which do not read the target's memory into the cache first. Other
     * threads may see the bytes only after `end_streams`. */
    void (*stream)(char *to, const char *from, int64_t bytes);
    void (*end_streams)(void);
} ib_move_loops;

/* Draws n elements, starting at word `position` of the key's stream. */
typedef void ib_draw_loop(void *out, const void *const *parameters, int64_t n, uint64_t key,
                          uint64_t position);

typedef struct {
    ib_draw_loop *draw[IB_SAMPLER_COUNT];
} ib_draw_loops;

/* All the loops of one instruction set. `ops` points to ib_ops_avx2, say, which ops.c defines as
 * IB_FOR_THIS_ISA(ib_ops). */
typedef struct {
    const char *name;
    const ib_op_loops *ops;
    const ib_cast_loops *casts;
    const ib_checked_loops *checked;
    const ib_move_loops *moves;
    const struct ib_key_loops *keys; /* these two are arrays, indexed by width: see sorting.h */
    const struct ib_word_loops *words;
    const struct ib_row_loops *rows;
    const struct ib_sum_loops *sums;
    const ib_draw_loops *draws;
    const ib_order_loops *order32, *order64;
    const struct ib_task_loop *const *tasks;
    const struct ib_stencil_loops *stencils;
} ib_isa;

/* The set in use. */
extern ib_isa ib_simd;

/* Lists the sets that this CPU can run, the best last. Returns how many. */
#define IB_MAX_ISAS 3
int ib_usable_isas(ib_isa *isas);

#define IB_FOR_THIS_ISA(table) IB_PASTE(table##_, IB_ISA)
#define IB_DECLARE_ISA(isa)                                                                                  \
    extern const ib_op_loops ib_ops_##isa;                                                                   \
    extern const ib_cast_loops ib_casts_##isa;                                                               \
    extern const ib_checked_loops ib_checked_##isa;                                                          \
    extern const ib_move_loops ib_moves_##isa;                                                               \
    extern const struct ib_key_loops *const ib_keys_##isa;                                                   \
    extern const struct ib_word_loops *const ib_words_##isa;                                                 \
    extern const struct ib_row_loops ib_rows_##isa;                                                          \
    extern const struct ib_sum_loops ib_sums_##isa;                                                          \
    extern const ib_order_loops ib_order32_##isa, ib_order64_##isa;                                          \
    extern const struct ib_task_loop *const ib_task_loops_##isa[];                                           \
    extern const struct ib_stencil_loops ib_stencil_loops_##isa;                                             \
    extern const ib_draw_loops ib_draws_##isa
#define IB_ISA_LOOPS(isa)                                                                                    \
    ((ib_isa){#isa, &ib_ops_##isa, &ib_casts_##isa, &ib_checked_##isa, &ib_moves_##isa, ib_keys_##isa,       \
              ib_words_##isa, &ib_rows_##isa, &ib_sums_##isa, &ib_draws_##isa, &ib_order32_##isa,            \
              &ib_order64_##isa, ib_task_loops_##isa, &ib_stencil_loops_##isa})

/* Before a loop in which no iteration depends on another. */
#ifdef __clang__
#define IB_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define IB_INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
