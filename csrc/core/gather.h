/* Reads elements at places that the program computes.
 *
 * A lookup is one IB_OFFSET for each axis of a table, and one IB_GATHER. However often it is read, a table
 * takes one operand, and one scalar for each axis. */
#ifndef IB_CORE_GATHER_H
#define IB_CORE_GATHER_H

#include "core/expr.h"
#include "math/offsets.h"

/* table[indices], with an integer value for each axis, and negative ones counted from the end. The table's
 * shape takes no part in broadcasting, and the caller has checked its device.
 * An index out of range reads as 0, and raises IB_FAULT_INDEX if `checked`. An empty table is never read. */
int ib_expr_lookup(ib_expr *expr, const ib_array *table, const int *indices, bool checked);

/* The int64 byte offset of an index along one axis, by the same rules. Messages name the axis by `number`. */
int ib_expr_offset(ib_expr *expr, int index, int number, ib_table_axis axis, bool checked);

/* The elements of `origins`, which is broadcast, each moved by the int64 value `offset`. The caller knows
 * that this leads to elements of the same buffer. */
ib_status ib_expr_gather(ib_expr *expr, int *value, const ib_array *origins, int offset, ib_error *err);

/* Whether a gather may read memory that the output occupies. */
bool ib_expr_gathers_from(const ib_expr *expr, const ib_array *output);

#endif
