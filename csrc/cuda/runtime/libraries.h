/* NVIDIA's libraries, loaded at run time. Calls to ib_load_* must not run at the same time as each other,
 * and a table must not be used before its load has succeeded. Loading again does nothing. */
#ifndef IB_CUDA_RUNTIME_LIBRARIES_H
#define IB_CUDA_RUNTIME_LIBRARIES_H

#include <stdbool.h>

#include "core/error.h"
#include "cuda/api/types.h"

#define IB_WHEELS_HINT                                                                                       \
    "To install it: pip install \"isobit[cuda13]\", or [cuda12] for a driver before release 580"

#define IB_FUNCTION(result, name, parameters) result(*name) parameters;

extern struct ib_driver_functions {
    bool loaded;
#include "cuda/api/driver.def"
#include "cuda/api/recent_driver.def"
} ib_driver;

extern struct ib_nvrtc_functions {
    bool loaded;
#include "cuda/api/nvrtc.def"
} ib_nvrtc;

extern struct ib_cufft_functions {
    bool loaded;
#include "cuda/api/cufft.def"
} ib_cufft;

extern struct ib_cublas_functions {
    bool loaded;
#include "cuda/api/cublas.def"
} ib_cublas;

extern struct ib_cusolver_functions {
    bool loaded;
#include "cuda/api/cusolver.def"
} ib_cusolver;

#undef IB_FUNCTION

/* Succeeds with ib_driver.loaded still false on a machine that has no driver. */
ib_status ib_load_driver(ib_error *err);
ib_status ib_load_nvrtc(const char *path, ib_error *err);
ib_status ib_load_cufft(const char *path, ib_error *err);
/* Loads a row of `math_libraries` in libraries.c, such as "cublas", and gives its major and minor version. */
ib_status ib_load_math_library(int version[2], const char *name, const char *path, ib_error *err);

/* The libraries take themselves apart when the process exits, even under a thread that is inside them.
 * So their use lies between these two, with no call to Python in between. Such spans may nest. */
void ib_libraries_enter(void);
void ib_libraries_leave(void);
/* Call it before exit. It waits for the threads that have entered, and holds up for ever any that follow. */
void ib_libraries_close(void);

#endif
