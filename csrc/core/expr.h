/* Builds a program, together with the arrays and scalars that it reads.
 *
 * Functions that return a value cannot fail: an expression that outgrows a limit is marked, and refused
 * when it is run. Arrays are borrowed until then. */
#ifndef IB_CORE_EXPR_H
#define IB_CORE_EXPR_H

#include "core/array.h"

#define IB_NO_VALUE (-1)

typedef struct {
    const char *name;  /* of the user's call, for messages */
    ib_device *device; /* of the inputs; NULL until there is one */
    bool too_long;
    bool drops_imaginary; /* a complex value was cast to a real type */
    /* From now on a repeated instruction or integer scalar is the earlier value (value numbering), so that
     * the taps of `t[y + j, x + i]` share their work. The program then depends on which integers are equal.
     */
    bool reuses_values;
    unsigned faults; /* met by its runs */
    unsigned checks; /* the faults that checked ops and casts look for from now on; none at first */
    int selected;    /* a bool value outside which they look for none, or IB_NO_VALUE */
    ib_stream stream;
    int input_count, scalar_count, ndim;
    const ib_array *inputs[IB_MAX_OPERANDS]; /* NULL stands for the index */
    uint32_t tables;                    /* bit k: input k is not broadcast, and a plan stays at its start */
    int8_t first_axis[IB_MAX_OPERANDS]; /* of a table: the scalar that holds that axis, or -1 */
    int64_t shape[IB_MAX_AXES];         /* of all other inputs, broadcast */
    ib_scalar scalars[IB_MAX_SCALARS];
    ib_program program;
} ib_expr;

void ib_expr_init(ib_expr *expr, const char *name);

ib_status ib_expr_check_limits(const ib_expr *expr, int output_count, ib_error *err);

static inline ib_dtype ib_expr_type(const ib_expr *expr, int value) {
    return ib_value_type(&expr->program, value);
}

static inline bool ib_expr_is_empty(const ib_expr *expr) {
    for (int a = 0; a < expr->ndim; a++)
        if (expr->shape[a] == 0) return true;
    return false;
}

static inline bool ib_expr_is_table(const ib_expr *expr, int slot) { return expr->tables >> slot & 1; }

/* Broadcasts the expression's shape with another. */
ib_status ib_expr_broadcast(ib_expr *expr, int ndim, const int64_t *shape, ib_error *err);
/* For these three, the caller has checked that the array is on the expression's device. */
ib_status ib_expr_add_input(ib_expr *expr, int *slot, const ib_array *array, ib_error *err);
ib_status ib_expr_load(ib_expr *expr, int *value, const ib_array *array, ib_error *err);
/* The slot of a table, which equal views share. */
int ib_expr_add_table(ib_expr *expr, const ib_array *array);
/* Takes on the shapes of both, and adds the offsets as an input. The array must become the next operand. */
ib_status ib_expr_locate(ib_expr *expr, const ib_array *array, const ib_array *offsets, ib_error *err);

/* Returns its slot. */
int ib_expr_add_scalar(ib_expr *expr, ib_scalar scalar);

int ib_expr_emit(ib_expr *expr, ib_instruction instruction);
int ib_expr_scalar(ib_expr *expr, ib_dtype type, ib_scalar scalar);
int ib_expr_integer(ib_expr *expr, ib_dtype type, int64_t number);
int ib_expr_float(ib_expr *expr, ib_dtype type, double number);
int ib_expr_index(ib_expr *expr);
/* An expression draws once at most. The parameters have the sampler's type. */
int ib_expr_draw(ib_expr *expr, ib_sampler sampler, ib_stream stream, const int *parameters);

/* The op's running result along the last axis. It has a scalar function that keeps the value's type. */
int ib_expr_running(ib_expr *expr, ib_op op, int value);

/* Raises the fault wherever the bool value is false. A message may name the type. */
void ib_expr_check(ib_expr *expr, int holds, unsigned fault, ib_dtype type);

/* Any cast, checked. */
int ib_expr_cast(ib_expr *expr, int value, ib_dtype type);
/* A cast between real types that is never checked: an integer wraps, and a float saturates. */
int ib_expr_convert(ib_expr *expr, int value, ib_dtype type);

/* Apply an op with no promotion: it has a scalar function for the arguments as they are. */
int ib_expr_checked_op(ib_expr *expr, ib_op op, const int *args);
int ib_expr_op(ib_expr *expr, ib_op op, const int *args);

static inline int ib_expr_unary(ib_expr *expr, ib_op op, int x) {
    return ib_expr_op(expr, op, (const int[3]){x});
}

static inline int ib_expr_binary(ib_expr *expr, ib_op op, int a, int b) {
    return ib_expr_op(expr, op, (const int[3]){a, b});
}

#endif
