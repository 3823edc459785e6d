/* The scalar function of every op and cast, for every type. */
#ifndef IB_MATH_SCALAR_SCALAR_H
#define IB_MATH_SCALAR_SCALAR_H

#include "math/faults.h"

/* A cast goes through the source's carrier, a type that holds it exactly. So each type needs only
 * ib_T_carry and ib_T_from_C, for the seven carriers C. Few processors convert 64-bit integers in vectors,
 * hence the narrow one. */
#define IB_CARRIER_b8 i32
#define IB_CARRIER_i8 i32
#define IB_CARRIER_i16 i32
#define IB_CARRIER_i32 i32
#define IB_CARRIER_i64 i64
#define IB_CARRIER_u8 i32
#define IB_CARRIER_u16 i32
#define IB_CARRIER_u32 i64
#define IB_CARRIER_u64 u64
#define IB_CARRIER_f16 f32
#define IB_CARRIER_f32 f32
#define IB_CARRIER_f64 f64
#define IB_CARRIER_c64 c64
#define IB_CARRIER_c128 c128
#define IB_CONVERT(from, to, x) IB_PASTE(ib_##to##_from_, IB_CARRIER_##from)(ib_##from##_carry(x))
/* Whether a cast from a real type to an integer one keeps the value, but for its fraction. */
#define IB_HOLDS(from, to, x) IB_PASTE(ib_##to##_holds_, IB_CARRIER_##from)(ib_##from##_carry(x))

/* Scaling any float by 2 to this power, or its inverse, takes it out of range. */
#define IB_LDEXP_REACH 4096

#include "math/scalar/bool.h"
#include "math/scalar/half.h"

/* The other families are templates, included once for each TAG. They undefine their parameters. */
#define T IB_PASTE(ib_, TAG)
#define OP(name) IB_PASTE(ib_##name##_, TAG)
#define CAST(name) IB_PASTE(T, _##name)

#define TAG i8
#define BITS 8
#include "math/scalar/integer.h"
#define TAG u8
#define BITS 8
#include "math/scalar/integer.h"
#define TAG i16
#define BITS 16
#include "math/scalar/integer.h"
#define TAG u16
#define BITS 16
#include "math/scalar/integer.h"
#define TAG i32
#define BITS 32
#include "math/scalar/integer.h"
#define TAG u32
#define BITS 32
#include "math/scalar/integer.h"
#define TAG i64
#define BITS 64
#include "math/scalar/integer.h"
#define TAG u64
#define BITS 64
#include "math/scalar/integer.h"

#define TAG f32
#define BITS 32
#include "math/scalar/float.h"
#define TAG f64
#define BITS 64
#include "math/scalar/float.h"

#include "math/scalar/hypot.h"

#define TAG c64
#define PART_TAG f32
#include "math/scalar/complex.h"
#define TAG c128
#define PART_TAG f64
#include "math/scalar/complex.h"

#undef T
#undef OP
#undef CAST

#endif
