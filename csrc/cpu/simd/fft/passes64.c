#define REAL_BITS 64
#include "cpu/simd/fft/passes_template.h"
