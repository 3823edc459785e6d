"""What csrc/cuda/api declares, against NVIDIA's own headers."""

import os
import subprocess

import pytest
from cuda import pathfinder
from support import ROOT

CHECKS = """
#include <stddef.h>
#include <cuda_runtime_api.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <nvrtc.h>

#define SAME(a, b) _Static_assert(__builtin_types_compatible_p(a, b), #a " is not " #b);
#define IB_FUNCTION(result, name, parameters) \\
    SAME(__typeof__(name), result parameters)  \\
    _Static_assert(__builtin_strcmp(#name, TEXT(name)) == 0, #name " stands for another symbol");
#define TEXT(name) #name
#define IB_CONSTANT(name, value) _Static_assert(name == (value), #name);
#include "cuda/api/constants.def"
#include "cuda/api/cublas.def"
#include "cuda/api/cufft.def"
#include "cuda/api/cusolver.def"
#include "cuda/api/driver.def"
#include "cuda/api/nvrtc.def"
#include "cuda/api/recent_driver.def"
"""

TYPES = [
    "CUdevice",
    "cufftHandle",
    "CUdeviceptr",
    "CUresult",
    "CUdevice_attribute",
    "CUmemPool_attribute",
    "CUpointer_attribute",
    "nvrtcResult",
    "cufftResult",
    "cufftType",
    "CUcontext",
    "CUstream",
    "cudaStream_t",
    "CUevent",
    "CUmodule",
    "CUfunction",
    "CUmemoryPool",
    "nvrtcProgram",
    "cufftReal",
    "cufftDoubleReal",
    "cufftComplex",
    "cufftDoubleComplex",
    "libraryPropertyType",
    "cublasStatus_t",
    "cublasOperation_t",
    "cublasMath_t",
    "cublasAtomicsMode_t",
    "cublasHandle_t",
    "cublasFillMode_t",
    "cudaDataType",
    "cuDoubleComplex",
    "cusolverStatus_t",
    "cusolverEigMode_t",
    "cusolverDnHandle_t",
    "cusolverDnParams_t",
]
LIBRARIES = ["cudart", "cufft", "nvrtc", "cccl", "cublas", "cusolver"]
FIELDS = ["allocType", "handleTypes", "location.type", "location.id", "win32SecurityAttributes"]


def errors_in(source):
    folders = [pathfinder.find_nvidia_header_directory(name) for name in LIBRARIES]
    if not all(folders):
        pytest.skip("needs the CUDA headers")
    includes = [f"-I{folder}" for folder in (ROOT / "csrc", *folders)]
    includes += ["-idirafter", ROOT / "tests/gpusim/fallback"]
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-w", *includes, "-xc", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


def test_functions_and_constants():
    assert not errors_in(CHECKS)


@pytest.mark.parametrize(
    "mistake",
    [
        "IB_CONSTANT(CUDA_ERROR_NO_DEVICE, 101)",
        "IB_FUNCTION(CUresult, cuInit, (int))",
        "IB_FUNCTION(CUresult, cuMemFree, (CUdeviceptr))",
    ],
)
def test_the_check_catches_a_mistake(mistake):
    assert "static assertion failed" in errors_in(CHECKS + mistake).replace("_assert", " assertion")


def test_types():
    ours = (ROOT / "csrc/cuda/api/types.h").read_text().split("enum {")[0] + "#endif\n"
    source = CHECKS + "".join(f"#define {name} our_{name}\n" for name in [*TYPES, "CUmemPoolProps"]) + ours
    source += "".join(f"#undef {name}\n" for name in [*TYPES, "CUmemPoolProps"])
    source += "".join(f"SAME({name}, our_{name})\n" for name in TYPES)
    equal = ["sizeof({})", *(f"offsetof({{}}, {field})" for field in FIELDS)]
    for size in equal:
        source += (
            f'_Static_assert({size.format("CUmemPoolProps")} == {size.format("our_CUmemPoolProps")}, "");\n'
        )
    assert not errors_in(source)
