/* Shares pieces of work among threads that each have an interpreter. */
#ifndef IB_CPU_INTERPRETER_WORK_SHARING_H
#define IB_CPU_INTERPRETER_WORK_SHARING_H

#include "core/interrupt.h"
#include "cpu/interpreter/interpreter.h"

typedef void ib_piece_fn(ib_interpreter *interpreter, int64_t index, void *context);

/* Calls `work` once for each index below `pieces`, and ORs the interpreters' faults into *faults.
 * It skips the rest once ib_interrupted, which a long piece asks too. Returns false, having done nothing, if
 * memory runs out. */
bool ib_share_work(const ib_tiling *tiling, int threads, int64_t pieces, ib_piece_fn *work, void *context,
                   unsigned *faults);

#endif
