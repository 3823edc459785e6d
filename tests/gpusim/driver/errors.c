/* The names and descriptions of the errors that the simulator gives or that a test is likely to inject. */
#include "driver/driver.h"

#define NAMED(error) error, #error

static const struct {
    CUresult error;
    const char *name, *description;
} errors[] = {
    {NAMED(CUDA_SUCCESS), "no error"},
    {NAMED(CUDA_ERROR_INVALID_VALUE), "invalid argument"},
    {NAMED(CUDA_ERROR_OUT_OF_MEMORY), "out of memory"},
    {NAMED(CUDA_ERROR_NOT_INITIALIZED), "the driver is not initialised"},
    {NAMED(CUDA_ERROR_DEINITIALIZED), "the driver is shutting down"},
    {NAMED(CUDA_ERROR_STUB_LIBRARY), "the driver is a link stub"},
    {NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE), "the device is busy or unavailable"},
    {NAMED(CUDA_ERROR_NO_DEVICE), "no CUDA device was found"},
    {NAMED(CUDA_ERROR_INVALID_DEVICE), "invalid device number"},
    {NAMED(CUDA_ERROR_INVALID_IMAGE), "invalid kernel image"},
    {NAMED(CUDA_ERROR_INVALID_CONTEXT), "invalid context"},
    {NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU), "the kernel image is for another architecture"},
    {NAMED(CUDA_ERROR_ECC_UNCORRECTABLE), "uncorrectable memory error"},
    {NAMED(CUDA_ERROR_INVALID_PTX), "the PTX cannot be run"},
    {NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION), "the PTX is newer than the driver"},
    {NAMED(CUDA_ERROR_OPERATING_SYSTEM), "a system call failed"},
    {NAMED(CUDA_ERROR_INVALID_HANDLE), "invalid handle"},
    {NAMED(CUDA_ERROR_NOT_FOUND), "no such symbol"},
    {NAMED(CUDA_ERROR_NOT_READY), "the work has not finished"},
    {NAMED(CUDA_ERROR_ILLEGAL_ADDRESS), "illegal memory access"},
    {NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES), "the launch needs too many registers"},
    {NAMED(CUDA_ERROR_LAUNCH_TIMEOUT), "the kernel timed out"},
    {NAMED(CUDA_ERROR_HARDWARE_STACK_ERROR), "stack error in a kernel"},
    {NAMED(CUDA_ERROR_ILLEGAL_INSTRUCTION), "illegal instruction"},
    {NAMED(CUDA_ERROR_MISALIGNED_ADDRESS), "misaligned address"},
    {NAMED(CUDA_ERROR_INVALID_ADDRESS_SPACE), "the address space does not allow the operation"},
    {NAMED(CUDA_ERROR_INVALID_PC), "invalid program counter"},
    {NAMED(CUDA_ERROR_LAUNCH_FAILED), "the kernel failed"},
    {NAMED(CUDA_ERROR_NOT_PERMITTED), "the operation is not permitted"},
    {NAMED(CUDA_ERROR_NOT_SUPPORTED), "the operation is not supported"},
    {NAMED(CUDA_ERROR_SYSTEM_NOT_READY), "the system is not ready"},
    {NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH), "the driver library and the kernel module do not match"},
    {NAMED(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE), "the device does not support forward compatibility"},
    {NAMED(CUDA_ERROR_UNKNOWN), "unknown error"},
};

static CUresult look_up(CUresult error, const char **text, bool wants_name) {
    *text = NULL;
    for (size_t i = 0; i < LENGTH(errors); i++)
        if (errors[i].error == error) *text = wants_name ? errors[i].name : errors[i].description;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **name) { return look_up(error, name, true); }

CUresult cuGetErrorString(CUresult error, const char **text) { return look_up(error, text, false); }
