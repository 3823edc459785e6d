/* Compiles a kernel's source to a cubin. */
#include <stdlib.h>

#include "cuda/cuda.h"
#include "cuda/runtime/libraries.h"

static ib_status compile_failure(nvrtcProgram program, nvrtcResult result, ib_error *err) {
    size_t bytes = 0;
    char *log = program && ib_nvrtc.nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS
                    ? calloc(bytes + 1, 1)
                    : NULL;
    if (log) ib_nvrtc.nvrtcGetProgramLog(program, log);
    const bool lacks_builtins = result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE;
    const ib_status status =
        ib_fail(err, result == NVRTC_ERROR_OUT_OF_MEMORY ? IB_EMEMORY : IB_EDEVICE,
                "NVRTC failed with %s%s\n%s", ib_nvrtc.nvrtcGetErrorString(result),
                lacks_builtins ? ": its libnvrtc-builtins is missing. " IB_WHEELS_HINT : "", log ? log : "");
    free(log);
    return status;
}

static ib_status extract_cubin(void **cubin, size_t *bytes, nvrtcProgram program, ib_error *err) {
    nvrtcResult result = ib_nvrtc.nvrtcGetCUBINSize(program, bytes);
    if (result != NVRTC_SUCCESS) return compile_failure(program, result, err);
    *cubin = malloc(*bytes);
    if (!*cubin) return ib_fail(err, IB_EMEMORY, "out of host memory");
    result = ib_nvrtc.nvrtcGetCUBIN(program, *cubin);
    if (result == NVRTC_SUCCESS) return IB_OK;
    free(*cubin);
    return compile_failure(program, result, err);
}

ib_status ib_cuda_compile(void **cubin, size_t *bytes, const char *source, const char *const *options,
                          int option_count, ib_error *err) {
    ib_libraries_enter();
    nvrtcProgram program = NULL;
    nvrtcResult result = ib_nvrtc.nvrtcCreateProgram(&program, source, "isobit.cu", ib_kernel_file_count,
                                                     ib_kernel_file_texts, ib_kernel_file_names);
    if (result == NVRTC_SUCCESS) result = ib_nvrtc.nvrtcCompileProgram(program, option_count, options);
    const ib_status status = result == NVRTC_SUCCESS ? extract_cubin(cubin, bytes, program, err)
                                                     : compile_failure(program, result, err);
    if (program) ib_nvrtc.nvrtcDestroyProgram(&program);
    ib_libraries_leave();
    return status;
}
