/* The few types and constants of NVIDIA's libraries that isobit uses, so that building needs no CUDA.
 * tests/gpu/test_cuda_api.py checks everything in this folder against the toolkit's headers. */
#ifndef IB_CUDA_API_TYPES_H
#define IB_CUDA_API_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef int CUdevice, cufftHandle;
typedef unsigned long long CUdeviceptr;
typedef unsigned CUresult, CUdevice_attribute, CUmemPool_attribute, CUpointer_attribute;
typedef unsigned nvrtcResult, cufftResult, cufftType;
typedef unsigned libraryPropertyType, cublasStatus_t, cublasOperation_t, cublasMath_t, cublasAtomicsMode_t;
typedef unsigned cudaDataType, cublasFillMode_t, cusolverStatus_t, cusolverEigMode_t;
typedef struct cusolverDnContext *cusolverDnHandle_t;
typedef struct cusolverDnParams *cusolverDnParams_t;
typedef struct cublasContext *cublasHandle_t;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream, *cudaStream_t;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct _nvrtcProgram *nvrtcProgram;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef struct float2 cufftComplex;
typedef struct double2 cufftDoubleComplex, cuDoubleComplex;

typedef struct {
    unsigned allocType, handleTypes;
    struct {
        unsigned type;
        int id;
    } location;
    void *win32SecurityAttributes;
    unsigned char zeros[64];
} CUmemPoolProps;

enum {
#define IB_CONSTANT(name, value) name = (value),
#include "cuda/api/constants.def"
#undef IB_CONSTANT
};

#endif
