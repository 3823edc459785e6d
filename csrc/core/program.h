/* What a back end runs: a program, which says what to do for one element, and a plan, which says where
 * the elements are. A program holds no scalar, shape or address, so it can be the key of a compiled kernel.
 */
#ifndef IB_CORE_PROGRAM_H
#define IB_CORE_PROGRAM_H

#include "core/ops.h"
#include "math/faults.h"

#define IB_MAX_AXES 64
#define IB_MAX_INSTRUCTIONS 255
#define IB_MAX_OPERANDS 16
#define IB_MAX_SCALARS 64

typedef enum {
    IB_LOAD,    /* the element of operand `slot` */
    IB_SCALAR,  /* scalar `slot` */
    IB_INDEX,   /* the element's C-order index: the "address" of operand `slot`, which has no memory */
    IB_OFFSET,  /* the byte offset of index arg[0] along axis `op`, which scalar `slot` holds: math/offsets.h
                 */
    IB_GATHER,  /* the element of operand `slot`, moved by the sum of its arguments, which are byte offsets;
                 * `op` is 1 if the operand is a table, whose strides in the plan are all 0 */
    IB_CAST,    /* arg[0] as `type` */
    IB_APPLY,   /* `op` of the arguments; the last one's type picks the scalar function */
    IB_DRAW,    /* sampler `op`, with the arguments as parameters, at the index in operand `slot` */
    IB_RUNNING, /* arg[0] at the start of a line, and then `op` of its own last value and arg[0] */
    IB_CHECK,   /* raises its `checks` unless the bool arg[0] is true */
    /* Sinks come last: any number of stores, or one of the others. Each writes `type` to operand `slot`. */
    IB_STORE,  /* arg[0] */
    IB_PUT,    /* arg[0], at an element that is moved by the int64 byte offset in operand `slot` - 1 */
    IB_UPDATE, /* the same, but `op` of that element and arg[0], in the type of arg[0] */
    IB_YIELD,  /* hands its arguments to the primitive, which does the writing */
    IB_FOLD,   /* `op` over arg[0] in any order, in the type of its identity arg[1], the scalar just before */
    /* An exact reduction is some of the next five, and then IB_SUM. */
    IB_TERM,   /* adds a float32 or float64, or the product of two alike, to sum `slot`; it has no type */
    IB_ERROR,  /* adds a float64 to the errors of sum 0 */
    IB_ENTRY,  /* adds an entry (math/exact/partial_sum.h) to the superaccumulator of sum `slot` */
    IB_EXPORT, /* makes the result the one sum itself, in dense planes (math/exact/partial_sum.h) */
    IB_COUNT,  /* counts where the bool arg[0] is true, which replaces the job's divisor */
    IB_SUM,    /* the formula (math/exact/moments.h) of `op` sums */
    /* Several of these may follow each other, all with the same arguments. */
    IB_STATISTIC, /* the ib_statistic `op` of each line of arg[0], with any weights and steps: see
                     ib_statistics */
} ib_instruction_kind;

/* An instruction's value is named by its position in the program. Unused fields are zero. */
typedef struct {
    uint8_t kind, type, op, slot, arg_count, arg[3];
    uint16_t checks; /* the faults (math/faults.h) to look for */
} ib_instruction;

typedef struct {
    int count;
    ib_instruction code[IB_MAX_INSTRUCTIONS];
} ib_program;

/* The element with index i owns the sampler's words from position + i * words on. */
typedef struct {
    uint64_t key, position;
} ib_stream;

typedef struct {
    int64_t extent;
    int64_t stride[IB_MAX_OPERANDS]; /* in bytes */
} ib_axis;

typedef enum {
#define IB_PRIMITIVE(name, ...) name,
#include "core/primitives.def"
#undef IB_PRIMITIVE
} ib_primitive;

/* What a primitive needs of its plan's axes. */
typedef enum {
    IB_HAS_LINES = 1,      /* a line is the elements that differ only along the axes after `kept` */
    IB_LINES_IN_ORDER = 2, /* the axes of a line are neither reordered nor reversed */
    IB_IN_C_ORDER = 4,     /* no axis is */
    IB_OUTPUT_LEADS = 8,   /* axes are ordered by the first output's strides, not the largest input's */
} ib_primitive_trait;

static inline bool ib_primitive_has(ib_primitive primitive, ib_primitive_trait trait) {
    static const uint8_t table[] = {
#define IB_PRIMITIVE(name, job, on_cpu, on_cuda, traits) [name] = (traits),
#include "core/primitives.def"
#undef IB_PRIMITIVE
    };
    return table[primitive] & trait;
}

/* Checked, broadcast, with axes ordered from slowest to fastest and merged. It is never empty. An output
 * overlaps no input, except that a lone store may be to the very elements that are loaded.
 * A plan with lines has at least one axis of each kind.
 * If the program draws, the index rises by 1 along the last axis. */
typedef struct {
    ib_primitive primitive;
    const void *job;           /* the primitive's own arguments */
    const ib_program *program; /* if NULL, no later field is set */
    const ib_scalar *scalars;
    int scalar_count, operand_count, ndim, kept;
    int lead; /* the operand by whose strides the axes are ordered */
    /* IB_MAP: 0, or the short stride along the last axis but one of an input that jumps along the last. */
    int64_t transposed_stride;
    ib_stream stream;
    uintptr_t address[IB_MAX_OPERANDS];
    ib_axis axis[IB_MAX_AXES + 1];
} ib_plan;

static inline const ib_instruction *ib_program_sink(const ib_program *program) {
    return &program->code[program->count - 1];
}

static inline ib_dtype ib_value_type(const ib_program *program, int value) {
    return (ib_dtype)program->code[value].type;
}

static inline bool ib_program_has(const ib_program *program, ib_instruction_kind kind) {
    for (int i = 0; i < program->count; i++)
        if (program->code[i].kind == kind) return true;
    return false;
}

/* All the faults that its instructions look for. */
static inline unsigned ib_program_checks(const ib_program *program) {
    unsigned checks = 0;
    for (int i = 0; i < program->count; i++) checks |= program->code[i].checks;
    return checks;
}

static inline bool ib_program_can_fault(const ib_program *program) {
    return ib_program_checks(program) || ib_program_has(program, IB_COUNT);
}

/* What a float instruction's operands count as (math/faults.h), whatever they are. Poles at ±1 are poles. */
static inline unsigned ib_assumed_class(const ib_instruction *step) {
    return step->kind == IB_APPLY && (step->op == IB_OP_log1p || step->op == IB_OP_arctanh) ? IB_CLASS_ZERO
                                                                                            : 0;
}

/* Products that leave errors, that is: a double holds the product of two float32 values. */
static inline bool ib_program_has_products(const ib_program *program) {
    for (const ib_instruction *i = program->code; i < program->code + program->count; i++)
        if (i->kind == IB_TERM && i->arg_count == 2 && ib_value_type(program, i->arg[0]) == IB_f64)
            return true;
    return ib_program_has(program, IB_ERROR);
}

/* The number of elements that axes [first, last) span. */
static inline int64_t ib_plan_size(const ib_plan *plan, int first, int last) {
    int64_t size = 1;
    for (int a = first; a < last; a++) size *= plan->axis[a].extent;
    return size;
}

static inline int64_t ib_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t ib_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t ib_abs(int64_t x) { return x < 0 ? -x : x; }
/* The least k with n <= 2^k. */
static inline int ib_bits_for(int64_t n) { return n <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)n - 1); }
static inline int64_t ib_divide_up(int64_t a, int64_t b) { return a <= b ? a > 0 : (a - 1) / b + 1; }

#endif
