/* Loads cubins, and checks and queues launches. */
#include "driver/cubin.h"
#include "driver/memory.h"
#include "engine/engine.h"

#include <fenv.h>
#include <string.h>

enum { MAX_PARAMETER_BYTES = 4096 };

struct CUfunc_st {
    Tag tag;
    CUmodule module;
    const Function *kernel;
    int registers, local_bytes, dynamic_shared_limit;
    struct CUfunc_st *next;
};

struct CUmod_st {
    Tag tag;
    int device;
    Program program;
    CUfunction functions;
};

typedef struct {
    Work work;
    Launch launch;
    uint8_t parameters[];
} LaunchWork;

static bool place_global(void *module, Variable *variable) {
    Allocation *a = device_allocate(((CUmodule)module)->device, larger(variable->size, 1));
    if (!a) return false;
    memory_fill(a, 0, 0, a->size);
    variable->address = a->base;
    variable->data = a->data;
    return true;
}

static void unload(CUmodule module) {
    for (const Variable *variable = module->program.variables; variable; variable = variable->next)
        if (variable->space == SPACE_GLOBAL && variable->address)
            device_free(allocation_near(variable->address));
    for (CUfunction function = module->functions; function; function = function->next)
        function->tag = TAG_DEAD;
    program_release(&module->program);
    module->tag = TAG_DEAD;
}

static CUresult parse(CUmodule module, char *text) {
    char error[768];
    fenv_t callers_mode; /* decimal literals are rounded */
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    const bool parsed = program_parse(&module->program, text, place_global, module, error, sizeof error);
    fesetenv(&callers_mode);
    REQUIRE(parsed, CUDA_ERROR_INVALID_PTX, "%s", error);
    return CUDA_SUCCESS;
}

static CUresult check_fit(const Program *program, int device) {
    const int card = settings.architectures[device];
    if (program->architecture / 10 != card / 10 || program->architecture > card)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    /* CUDA 12 writes PTX 8 and CUDA 13 PTX 9; a cubin needs a driver of its major version or later. */
    if (program->version_major + 4 > settings.driver_version / 1000) return CUDA_ERROR_INVALID_IMAGE;
    for (const Function *function = program->functions; function; function = function->next)
        REQUIRE(function->parameter_bytes <= MAX_PARAMETER_BYTES, CUDA_ERROR_INVALID_IMAGE,
                "the parameters of %s take %zu bytes, over the limit of %d", function->name,
                function->parameter_bytes, MAX_PARAMETER_BYTES);
    return CUDA_SUCCESS;
}

static void add_function(CUmodule module, const Function *kernel, const void *image) {
    CUfunction function = zeroed(sizeof *function);
    *function = (struct CUfunc_st){.tag = TAG_FUNCTION,
                                   .module = module,
                                   .kernel = kernel,
                                   .registers = cubin_registers(image, kernel->name),
                                   .local_bytes = cubin_local_bytes(image, kernel->name),
                                   .dynamic_shared_limit = DEFAULT_SHARED_BYTES - (int)kernel->shared_bytes,
                                   .next = module->functions};
    module->functions = function;
}

CUresult cuModuleLoadData(CUmodule *loaded, const void *image) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE(image, CUDA_ERROR_INVALID_VALUE, "the image is NULL");
    if (!is_cubin(image)) return CUDA_ERROR_INVALID_IMAGE;
    char *text = cubin_ptx(image);
    REQUIRE(text, CUDA_ERROR_INVALID_IMAGE, "the cubin holds no PTX: compile it with -lineinfo");
    /* Code takes device memory, from outside any pool. Only a full card is modelled. */
    if (contexts[current_device()].bytes_used == settings.memory) {
        free(text);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    CUmodule module = zeroed(sizeof *module);
    *module = (struct CUmod_st){.tag = TAG_MODULE, .device = current_device()};
    CUresult status = parse(module, text);
    if (status == CUDA_SUCCESS) status = check_fit(&module->program, module->device);
    if (status != CUDA_SUCCESS) {
        unload(module);
        free(module);
        return status;
    }
    for (const Function *function = module->program.functions; function; function = function->next)
        if (function->is_kernel && function->defined) add_function(module, function, image);
    counters.modules_loaded++;
    *loaded = module;
    return CUDA_SUCCESS;
}

#define REQUIRE_MODULE(module)                                                                               \
    REQUIRE((module) && (module)->tag == TAG_MODULE && (module)->device == current_device(),                 \
            CUDA_ERROR_INVALID_HANDLE, "not a module that is loaded in the current context")

#define REQUIRE_FUNCTION(function)                                                                           \
    REQUIRE((function) && (function)->tag == TAG_FUNCTION && (function)->module->device == current_device(), \
            CUDA_ERROR_INVALID_HANDLE, "not a function that is loaded in the current context")

CUresult cuModuleUnload(CUmodule module) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_MODULE(module);
    run_device(module->device);
    unload(module);
    return finish_wait();
}

CUresult cuModuleGetFunction(CUfunction *found, CUmodule module, const char *name) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_MODULE(module);
    CUfunction function = module->functions;
    while (function && strcmp(function->kernel->name, name) != 0) function = function->next;
    if (!function) return CUDA_ERROR_NOT_FOUND;
    *found = function;
    return CUDA_SUCCESS;
}

/* A card allocates registers to a warp in units of 256, and to four warps at a time. */
static uint32_t threads_that_fit(CUfunction function) {
    const size_t per_warp = round_up(larger((uint64_t)function->registers, 1) * WARP_SIZE, 256);
    return (uint32_t)smaller(BLOCK_REGISTERS / per_warp / 4 * 4 * WARP_SIZE, MAX_BLOCK_THREADS);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_FUNCTION(function);
    const Function *kernel = function->kernel;
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        *value =
            (int)smaller(threads_that_fit(function), kernel->max_threads ? kernel->max_threads : UINT32_MAX);
        break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = (int)kernel->shared_bytes; break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = function->local_bytes; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = function->registers; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = function->module->program.architecture; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = function->dynamic_shared_limit; break;
    default: return violation(CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", attribute);
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_FUNCTION(function);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100, CUDA_ERROR_INVALID_VALUE, "%d is not a percentage", value);
        return CUDA_SUCCESS;
    }
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_INVALID_VALUE,
            "attribute %d cannot be set", attribute);
    const int limit = shared_memory_limit(current_device()) - (int)function->kernel->shared_bytes;
    REQUIRE(value >= 0 && value <= limit, CUDA_ERROR_INVALID_VALUE,
            "%s can have at most %d bytes of dynamic shared memory, not %d", function->kernel->name, limit,
            value);
    function->dynamic_shared_limit = value;
    return CUDA_SUCCESS;
}

static CUresult check_launch(CUfunction function, const Launch *launch) {
    static const uint32_t grid_limits[] = {INT32_MAX, 65535, 65535}, block_limits[] = {1024, 1024, 64};
    const Function *kernel = function->kernel;
    const uint32_t *size = launch->block;
    for (int axis = 0; axis < 3; axis++) {
        REQUIRE(launch->grid[axis] >= 1 && launch->grid[axis] <= grid_limits[axis], CUDA_ERROR_INVALID_VALUE,
                "the grid of %s has extent %u along %c", kernel->name, launch->grid[axis], 'x' + axis);
        const uint32_t required = kernel->required_threads[axis];
        REQUIRE(size[axis] >= 1 && size[axis] <= block_limits[axis] && (!required || size[axis] == required),
                CUDA_ERROR_INVALID_VALUE, "a block of %s has extent %u along %c", kernel->name, size[axis],
                'x' + axis);
    }
    const uint32_t threads = size[0] * size[1] * size[2];
    const uint32_t bound = kernel->max_threads ? kernel->max_threads : MAX_BLOCK_THREADS;
    REQUIRE(threads <= bound, CUDA_ERROR_INVALID_VALUE, "%s allows %u threads in a block, not %u",
            kernel->name, bound, threads);
    REQUIRE(threads <= threads_that_fit(function), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
            "%u threads of %s with %d registers each do not fit in a block", threads, kernel->name,
            function->registers);
    REQUIRE((int64_t)launch->dynamic_shared <= function->dynamic_shared_limit, CUDA_ERROR_INVALID_VALUE,
            "%s asks for %u bytes of dynamic shared memory, over its limit of %d", kernel->name,
            launch->dynamic_shared, function->dynamic_shared_limit);
    return CUDA_SUCCESS;
}

static void run_launch_work(Work *work) {
    if (!sticky_error) run_launch(&((LaunchWork *)work)->launch);
}

CUresult cuLaunchKernel(CUfunction function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z,
                        unsigned int block_x, unsigned int block_y, unsigned int block_z,
                        unsigned int dynamic_shared, CUstream stream, void **parameters, void **extra) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_FUNCTION(function);
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    const Function *kernel = function->kernel;
    REQUIRE(!extra && (parameters || !kernel->parameter_count), CUDA_ERROR_INVALID_VALUE,
            "the parameters of %s must come through kernelParams", kernel->name);
    const Launch launch = {.program = &function->module->program,
                           .kernel = kernel,
                           .device = stream->device,
                           .grid = {grid_x, grid_y, grid_z},
                           .block = {block_x, block_y, block_z},
                           .dynamic_shared = dynamic_shared};
    const CUresult status = check_launch(function, &launch);
    if (status != CUDA_SUCCESS) return status;

    LaunchWork *work = zeroed(sizeof *work + kernel->parameter_bytes);
    work->launch = launch;
    work->launch.parameters = work->parameters;
    for (int i = 0; i < kernel->parameter_count; i++)
        memcpy(work->parameters + kernel->parameters[i]->offset, parameters[i], kernel->parameters[i]->size);
    counters.launches++;
    counters.largest_stack = larger(counters.largest_stack, (uint64_t)function->local_bytes);
    enqueue(stream, &work->work, run_launch_work);
    return CUDA_SUCCESS;
}
