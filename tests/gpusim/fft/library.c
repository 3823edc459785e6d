/* The whole of libcufft.so.12. The transforms share the driver's streams and memory, so they live in
 * libcuda.so.1; dlsym on this library finds them there, because it depends on that one. */
#include <cuda.h>
#include <cufft.h>

/* cuFFT's version in the CUDA release that the driver simulates. */
cufftResult cufftGetVersion(int *version) {
    if (!version) return CUFFT_INVALID_VALUE;
    int driver = CUDA_VERSION;
    cuDriverGetVersion(&driver);
    *version = (driver / 1000 - 1) * 1000;
    return CUFFT_SUCCESS;
}
