/* Which faults an instruction must be checked for, and the error that a run's faults amount to. */
#ifndef IB_CORE_FAULTS_H
#define IB_CORE_FAULTS_H

#include "core/expr.h"

/* Bounds on an integer or a bool. */
typedef struct {
    __int128 low, high;
} ib_range;

/* What the dtypes and scalars that went into a value prove about it. */
ib_range ib_expr_range(const ib_expr *expr, int value);

/* The faults that the op can meet on some operands of this type. */
unsigned ib_op_faults(ib_op op, ib_dtype type);

/* The faults that an IB_APPLY or IB_CAST can meet, given what is known of its arguments. A step that is
 * proven safe needs no check, which spares a GPU from being waited for. */
unsigned ib_expr_possible_faults(const ib_expr *expr, const ib_instruction *step);

/* The high half of a fault word says which checks failed. This is the bit of instruction i. Each axis that is
 * indexed has one, and then each other check. In either group the last is shared by all that remain. */
uint32_t ib_fault_site(const ib_program *program, int i);

/* Fails if the runs have met an arithmetic fault or a bad index. The message names the first step to blame.
 */
ib_status ib_expr_explain_faults(const ib_expr *expr, ib_error *err);

#endif
