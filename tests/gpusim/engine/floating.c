/* IEEE 754 arithmetic. Each operation rounds in the mode that the engine has set for its instruction. */
#include "engine/float_bits.h"

#include <tgmath.h>

#define T float
#define FIELD f32
#define U uint32_t
#define U_FIELD u32
#define ROUNDED result_bits32
#include "engine/float_template.h"

#define T double
#define FIELD f64
#define U uint64_t
#define U_FIELD u64
#define ROUNDED bits64
#include "engine/float_template.h"
