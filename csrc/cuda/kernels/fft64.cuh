#define REAL_BITS 64
#include "cuda/kernels/fft.cuh"
