/* The scalar function of every op and cast, for every type. */
#ifndef IB_MATH_SCALAR_SCALAR_H
#define IB_MATH_SCALAR_SCALAR_H

#include "math/faults.h"

/* A cast takes two steps. ib_u8_carry, say, widens its argument exactly to one of seven carrier types, and
 * ib_f32_from_i32 converts from that carrier. So a type needs 8 functions, and not one for each other
 * type. i32 is a carrier because few processors convert 64-bit integers in vectors. */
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
/* Whether a real x, once truncated, is within the range of the integer type `to`. */
#define IB_HOLDS(from, to, x) IB_PASTE(ib_##to##_holds_, IB_CARRIER_##from)(ib_##from##_carry(x))

/* ldexp by this much, either way, takes any float out of range, so larger counts are clamped to it. */
#define IB_LDEXP_REACH 4096

#include "math/scalar/bool.h"
#include "math/scalar/half.h"

/* The other types have templates, which are included once for each TAG and undefine their parameters. If
 * TAG is f32, then T is ib_f32, TYPED(ib_add) is ib_add_f32 and CAST(from_i32) is ib_f32_from_i32.
 * A kernel leaves out the types that it does not use, to compile sooner. */
#define T IB_PASTE(ib_, TAG)
#define TYPED(stem) IB_PASTE(stem##_, TAG)
#define CAST(name) IB_PASTE(T, _##name)

#ifndef IB_WITHOUT_i8
#define TAG i8
#define BITS 8
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_u8
#define TAG u8
#define BITS 8
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_i16
#define TAG i16
#define BITS 16
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_u16
#define TAG u16
#define BITS 16
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_i32
#define TAG i32
#define BITS 32
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_u32
#define TAG u32
#define BITS 32
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_i64
#define TAG i64
#define BITS 64
#include "math/scalar/integer.h"
#endif
#ifndef IB_WITHOUT_u64
#define TAG u64
#define BITS 64
#include "math/scalar/integer.h"
#endif

#define TAG f32
#define BITS 32
#include "math/scalar/float.h"
#define TAG f64
#define BITS 64
#include "math/scalar/float.h"

#include "math/scalar/hypot.h"

#ifndef IB_WITHOUT_COMPLEX
#define TAG c64
#define PART_TAG f32
#include "math/scalar/complex.h"
#define TAG c128
#define PART_TAG f64
#include "math/scalar/complex.h"
#endif

#undef T
#undef TYPED
#undef CAST

#endif
