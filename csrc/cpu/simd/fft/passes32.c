#define REAL_BITS 32
#include "cpu/simd/fft/passes_template.h"
