/* The loops that libm.c and special.c define for this instruction set: ib_loop_exp_f32_avx2, and so on. */
#ifndef IB_CPU_LIBM_LOOPS_H
#define IB_CPU_LIBM_LOOPS_H

#include "cpu/simd/simd.h"

#define IB_LIBM_LOOP(name, tag) IB_PASTE(ib_loop_##name##_##tag##_, IB_ISA)
#define IB_LIBM_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = IB_LIBM_LOOP(name, tag),

#define IB_LIBM_DECLARE(tag, part, name) ib_loop IB_LIBM_LOOP(name, tag);
#define IB_OP(name, arity, types, ...) IB_EACH_##types(IB_LIBM_DECLARE, name)
#include "math/libm.def"
#include "math/special.def"
#undef IB_OP

#endif
