/* The whole of libcufft.so.12. The transforms share the driver's streams and memory, so they live in
 * libcuda.so.1; dlsym on this library finds them there, because it depends on that one. */
#include <cufft.h>

cufftResult cufftGetVersion(int *version) {
    if (!version) return CUFFT_INVALID_VALUE;
    *version = CUFFT_VERSION;
    return CUFFT_SUCCESS;
}
