/* What every entry point does first and last, and the driver's life from cuInit to exit. */
#include "driver/control.h"
#include "driver/driver.h"
#include "driver/memory.h"

#include <pthread.h>

const char *current_call;
bool exiting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool configured, initialised, forked;

Call lock_driver(void) {
    pthread_mutex_lock(&lock);
    if (!configured) read_settings();
    configured = true;
    current_call = NULL;
    return (Call){CUDA_SUCCESS};
}

void call_end(const Call *call) {
    (void)call;
    pthread_mutex_unlock(&lock);
}

CUresult check_needs(Needs needs) {
    if (needs == NEEDS_NOTHING) return CUDA_SUCCESS;
    if (exiting) return CUDA_ERROR_DEINITIALIZED;
    REQUIRE(!forked, CUDA_ERROR_NOT_INITIALIZED, "called in a child that was forked after cuInit");
    REQUIRE(initialised, CUDA_ERROR_NOT_INITIALIZED, "called before cuInit");
    if (needs == NEEDS_INIT) return CUDA_SUCCESS;
    REQUIRE(current_device() >= 0, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    return sticky_error;
}

Call call_begin(const char *function, Needs needs) {
    lock_driver();
    current_call = function;
    const CUresult injected = injected_error(function);
    return (Call){injected ? injected : check_needs(needs)};
}

/* Only the forking thread lives on, so whoever held the lock is gone. */
static void after_fork(void) {
    forked = true;
    pthread_mutex_init(&lock, NULL);
}

/* Work that nothing waited for still runs, so that its violations are seen. */
static void at_exit(void) {
    LOCK();
    exiting = true;
    if (!forked) run_device(HOST);
}

void gpusim_settle(void) {
    LOCK();
    if (!forked) run_device(HOST);
}

CUresult cuInit(unsigned int flags) {
    ENTER(NEEDS_NOTHING);
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    if (forked) return CUDA_ERROR_NOT_INITIALIZED;
    if (settings.devices == 0) return CUDA_ERROR_NO_DEVICE;
    if (!initialised) {
        pthread_atfork(NULL, NULL, after_fork);
        atexit(at_exit);
    }
    initialised = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    ENTER(NEEDS_NOTHING);
    *version = settings.driver_version;
    return CUDA_SUCCESS;
}

/* NVIDIA's own libraries ask for private interfaces here, and do without when refused. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    (void)id;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}
