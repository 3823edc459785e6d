#include "cuda/libraries.h"

#include <dlfcn.h>
#include <string.h>

/* Plain libcuda.so may be the toolkit's link stub. */
#define DRIVER "libcuda.so.1"

struct ib_driver_functions ib_driver;
struct ib_nvrtc_functions ib_nvrtc;
struct ib_cufft_functions ib_cufft;

typedef struct {
    const char *name; /* NULL ends a list */
    void *slot;
} symbol;

#define IB_FUNCTION(result, name, parameters) {#name, &TABLE.name},

#define TABLE ib_driver
static const symbol driver_symbols[] = {
#include "cuda/api/driver.def"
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

static ib_status load(bool *loaded, const char *path, const symbol *symbols, ib_error *err) {
    if (*loaded) return IB_OK;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) return ib_fail(err, IB_EDEVICE, "%s", dlerror());
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function) return ib_fail(err, IB_EDEVICE, "%s is too old: it has no %s", path, symbols->name);
        memcpy(symbols->slot, &function, sizeof function);
    }
    *loaded = true;
    return IB_OK;
}

ib_status ib_load_driver(ib_error *err) {
    return dlopen(DRIVER, RTLD_NOW | RTLD_LOCAL) ? load(&ib_driver.loaded, DRIVER, driver_symbols, err)
                                                 : IB_OK;
}

ib_status ib_load_nvrtc(const char *path, ib_error *err) {
    return load(&ib_nvrtc.loaded, path, nvrtc_symbols, err);
}
ib_status ib_load_cufft(const char *path, ib_error *err) {
    return load(&ib_cufft.loaded, path, cufft_symbols, err);
}
