#define REAL_BITS 32
#include "cpu/simd/image/correlation_template.h"
