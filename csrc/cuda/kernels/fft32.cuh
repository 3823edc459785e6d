#define REAL_BITS 32
#include "cuda/kernels/fft.cuh"
