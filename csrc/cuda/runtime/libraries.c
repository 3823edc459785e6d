#define _GNU_SOURCE
#include "cuda/runtime/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Plain libcuda.so may be the toolkit's link stub. */
#define DRIVER "libcuda.so.1"

struct ib_driver_functions ib_driver;
struct ib_nvrtc_functions ib_nvrtc;
struct ib_cufft_functions ib_cufft;
struct ib_cublas_functions ib_cublas;
struct ib_cusolver_functions ib_cusolver;

typedef struct {
    const char *name; /* NULL ends a list */
    void *slot;
} symbol;

#define IB_FUNCTION(result, name, parameters) {#name, &TABLE.name},

#define TABLE ib_driver
static const symbol driver_symbols[] = {
#include "cuda/api/driver.def"
    {0}};
static const symbol recent_driver_symbols[] = {
#include "cuda/api/recent_driver.def"
    {0}};
#undef TABLE

#define TABLE ib_nvrtc
static const symbol nvrtc_symbols[] = {
#include "cuda/api/nvrtc.def"
    {0}};
#undef TABLE

#define TABLE ib_cufft
static const symbol cufft_symbols[] = {
#include "cuda/api/cufft.def"
    {0}};
#undef TABLE

#define TABLE ib_cublas
static const symbol cublas_symbols[] = {
#include "cuda/api/cublas.def"
    {0}};
#undef TABLE

#define TABLE ib_cusolver
static const symbol cusolver_symbols[] = {
#include "cuda/api/cusolver.def"
    {0}};
#undef TABLE

static const struct {
    const char *name;
    bool *loaded;
    const symbol *symbols;
    unsigned (**get_property)(libraryPropertyType, int *);
} math_libraries[] = {
    {"cublas", &ib_cublas.loaded, cublas_symbols, &ib_cublas.cublasGetProperty},
    {"cusolver", &ib_cusolver.loaded, cusolver_symbols, &ib_cusolver.cusolverGetProperty},
};

static bool bind(void *library, const symbol *wanted) {
    void *function = dlsym(library, wanted->name);
    memcpy(wanted->slot, &function, sizeof function);
    return function != NULL;
}

static ib_status load(bool *loaded, const char *path, const symbol *symbols, const char *hint,
                      ib_error *err) {
    if (*loaded) return IB_OK;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) return ib_fail(err, IB_EDEVICE, "%s. %s", dlerror(), hint);
    for (; symbols->name; symbols++)
        if (!bind(library, symbols))
            return ib_fail(err, IB_EDEVICE, "%s is too old: it has no %s. %s", path, symbols->name, hint);
    *loaded = true;
    return IB_OK;
}

ib_status ib_load_driver(ib_error *err) {
    void *library = ib_driver.loaded ? NULL : dlopen(DRIVER, RTLD_NOW | RTLD_LOCAL);
    if (!library) return IB_OK;
    for (const symbol *recent = recent_driver_symbols; recent->name; recent++) bind(library, recent);
    return load(&ib_driver.loaded, DRIVER, driver_symbols, "Update the NVIDIA driver to release 525 or later",
                err);
}

ib_status ib_load_nvrtc(const char *path, ib_error *err) {
    return load(&ib_nvrtc.loaded, path, nvrtc_symbols, IB_WHEELS_HINT, err);
}
ib_status ib_load_cufft(const char *path, ib_error *err) {
    return load(&ib_cufft.loaded, path, cufft_symbols, IB_WHEELS_HINT, err);
}

ib_status ib_load_math_library(int version[2], const char *name, const char *path, ib_error *err) {
    for (size_t k = 0; k < sizeof math_libraries / sizeof *math_libraries; k++) {
        if (strcmp(name, math_libraries[k].name) != 0) continue;
        IB_TRY(load(math_libraries[k].loaded, path, math_libraries[k].symbols, IB_WHEELS_HINT, err));
        (*math_libraries[k].get_property)(MAJOR_VERSION, version);
        (*math_libraries[k].get_property)(MINOR_VERSION, version + 1);
        return IB_OK;
    }
    return ib_fail(err, IB_EVALUE, "isobit uses no library named '%s'", name);
}

static pthread_rwlock_t users = PTHREAD_RWLOCK_INITIALIZER;

static void forget_users(void) { pthread_rwlock_init(&users, NULL); }
static void watch_for_fork(void) { pthread_atfork(NULL, NULL, forget_users); }

void ib_libraries_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_fork);
    pthread_rwlock_rdlock(&users);
}

void ib_libraries_leave(void) { pthread_rwlock_unlock(&users); }
void ib_libraries_close(void) { pthread_rwlock_wrlock(&users); }
