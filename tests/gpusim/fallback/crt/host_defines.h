/* The libraries' headers need this one, which NVIDIA ships with its compiler rather than with their
 * wheels. Where it is missing, these few definitions are enough for a host compiler. */
#ifndef GPUSIM_HOST_DEFINES_H
#define GPUSIM_HOST_DEFINES_H

#define __host__
#define __device__
#define __device_builtin__
#define __cudart_builtin__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDARTAPI
#define CUDART_CB

#endif
