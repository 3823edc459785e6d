/* The simulated cards, their primary contexts, and each thread's stack of current contexts. */
#include "driver/driver.h"

struct CUctx_st contexts[MAX_DEVICES];

static _Thread_local CUcontext stack[64];
static _Thread_local size_t depth;

#define REQUIRE_DEVICE(device)                                                                               \
    if ((device) < 0 || (device) >= settings.devices) return CUDA_ERROR_INVALID_DEVICE

int device_of(CUcontext context) {
    for (int device = 0; device < settings.devices; device++)
        if (context == &contexts[device] && context->retained) return device;
    return -1;
}

int current_device(void) { return depth ? device_of(stack[depth - 1]) : -1; }

static bool is_data_centre(int architecture) { return architecture % 10 == 0 && architecture < 120; }

int shared_memory_limit(int device) {
    const int architecture = settings.architectures[device];
    if (architecture < 80) return 64 << 10;
    return !is_data_centre(architecture) ? 99 << 10 : architecture == 80 ? 163 << 10 : 227 << 10;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER(NEEDS_INIT);
    *count = settings.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(NEEDS_INIT);
    REQUIRE_DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    ENTER(NEEDS_INIT);
    REQUIRE_DEVICE(device);
    REQUIRE(length > 0, CUDA_ERROR_INVALID_VALUE, "the length must be positive");
    snprintf(name, (size_t)length, "gpusim sm_%d", settings.architectures[device]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    ENTER(NEEDS_INIT);
    REQUIRE_DEVICE(device);
    *bytes = settings.memory;
    return CUDA_SUCCESS;
}

/* Returns -1 for an attribute that the simulator does not model. */
static int attribute_value(CUdevice_attribute attribute, int device) {
    const int architecture = settings.architectures[device];
    const bool large = is_data_centre(architecture);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return settings.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return settings.pools;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return MAX_BLOCK_THREADS;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return DEFAULT_SHARED_BYTES;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return shared_memory_limit(device);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return shared_memory_limit(device) + (architecture < 80 ? 0 : 1024);
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return BLOCK_REGISTERS;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return large ? 2048 : architecture < 80 ? 1024 : 1536;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return large ? 32 : 16;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: return large ? 2 : 64;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 65536;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 4 << 20;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return 1000000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return 256;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device + 1;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 2;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS: return 1;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return 0;
    default: return -1;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    ENTER(NEEDS_INIT);
    REQUIRE_DEVICE(device);
    *value = attribute_value(attribute, device);
    REQUIRE(*value >= 0, CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", attribute);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER(NEEDS_INIT);
    REQUIRE_DEVICE(device);
    contexts[device].retained++;
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER(NEEDS_INIT);
    REQUIRE_DEVICE(device);
    REQUIRE(contexts[device].retained, CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    contexts[device].retained--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER(NEEDS_INIT);
    REQUIRE(device_of(context) >= 0, CUDA_ERROR_INVALID_CONTEXT, "not a retained context");
    REQUIRE(depth < LENGTH(stack), CUDA_ERROR_INVALID_VALUE, "%zu pushes without a pop", depth);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    ENTER(NEEDS_INIT);
    REQUIRE(depth > 0, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    depth--;
    if (context) *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER(NEEDS_INIT);
    *context = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}
