/* The op table (math/ops.def) and the sampler table (math/samplers.def), as data. */
#ifndef IB_CORE_OPS_H
#define IB_CORE_OPS_H

#include "core/dtype.h"

/* IB_OP_add, IB_OP_subtract and so on: one for each row. */
typedef enum {
#define IB_OP(name, ...) IB_OP_##name,
#include "math/ops.def"
#undef IB_OP
    IB_OP_COUNT
} ib_op;

/* The table's `result` column. */
typedef enum {
    IB_RESULT_SAME,
    IB_RESULT_REAL,
    IB_RESULT_COMPLEX,
    IB_RESULT_BOOL,
    IB_RESULT_U8,
    IB_RESULT_I32
} ib_op_result;

/* The table's `rule` column: how an op departs from NumPy's usual promotion. */
typedef enum {
    IB_RULE_PLAIN,
    IB_RULE_NO_BOOL, /* bool operands alone are refused, not promoted */
    IB_RULE_DIVIDE,  /* integers alone become float64, however narrow */
    IB_RULE_COMPARE, /* integers compare by value, whatever their types */
    IB_RULE_TRUTH,   /* each operand becomes bool */
    IB_RULE_SELECT,  /* the first operand becomes bool, and takes no part in promotion */
    IB_RULE_DIVISOR, /* a last operand that is the integer 0 is a fault */
    IB_RULE_POWER,   /* a last operand that is a negative integer is a fault */
    IB_RULE_SCALE,   /* the last operand is an integer, and takes no part in promotion */
    IB_RULE_DOUBLE,  /* operands become float64 or complex128 */
    IB_RULE_SPECIAL, /* operands become float64; the result is rounded to float32 if all arrays are that */
} ib_op_rule;

typedef struct {
    const char *name, *doc;
    int arity;
    unsigned types; /* bit t is set if type t has a scalar function */
    ib_op_result result;
    ib_op_rule rule;
} ib_op_info;

extern const ib_op_info ib_ops[IB_OP_COUNT];

static inline bool ib_op_has_type(ib_op op, ib_dtype type) { return ib_ops[op].types >> type & 1; }

static inline ib_dtype ib_op_result_type(ib_op op, ib_dtype type) {
    const ib_dtype results[] = {type,  ib_dtypes[type].part, type == IB_f64 ? IB_c128 : IB_c64, IB_b8, IB_u8,
                                IB_i32};
    return results[ib_ops[op].result];
}

/* IB_SAMPLER_gamma and so on: one for each row. */
typedef enum {
#define IB_SAMPLER(name, ...) IB_SAMPLER_##name,
#include "math/samplers.def"
#undef IB_SAMPLER
    IB_SAMPLER_COUNT
} ib_sampler;

typedef struct {
    const char *name, *scheme, *file;
    ib_dtype result, parameter_type;
    int words, parameters;
} ib_sampler_info;

extern const ib_sampler_info ib_samplers[IB_SAMPLER_COUNT];

#endif
