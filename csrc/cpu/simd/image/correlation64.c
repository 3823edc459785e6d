#define REAL_BITS 64
#include "cpu/simd/image/correlation_template.h"
