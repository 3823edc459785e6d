/* The CUDA back end, as the binding sees it. */
#ifndef IB_CUDA_CUDA_H
#define IB_CUDA_CUDA_H

#include "core/array.h"

/* The next four must not run at the same time as each other. */

/* Starts the driver. A machine with no driver or no GPU has a count of 0, and is not an error. */
ib_status ib_cuda_survey(int *count, int *driver_version, ib_error *err);

typedef struct {
    char name[256];
    int architecture; /* 90 for sm_90 */
    size_t memory;
} ib_cuda_card;

ib_status ib_cuda_describe(ib_cuda_card *card, int ordinal, ib_error *err);

/* The device lives as long as the process. Opening it again gives the same one. */
ib_status ib_cuda_open(ib_device **device, int ordinal, ib_error *err);

/* Finds the GPU that another library's address belongs to. */
ib_status ib_cuda_locate(int *ordinal, uintptr_t address, ib_error *err);

/* The handle of the stream that all of a GPU's work goes to. */
uintptr_t ib_cuda_stream(ib_device *device);

/* Makes later work on the second stream wait for what the first holds now. The host does not wait.
 * 1 is the legacy stream, and 2 the calling thread's default stream. */
ib_status ib_cuda_order(ib_device *device, uintptr_t first, uintptr_t second, ib_error *err);

/* What to do for a kernel that has not been compiled yet. */
typedef enum {
    IB_LOOK_ONLY,
    IB_COMPILE_LATER, /* on another thread */
    IB_COMPILE_NOW,
} ib_urgency;

/* Gives the cubin for a kernel's source, in memory from malloc, or NULL if it is not ready and need not be.
 * The binding sets it, to a function that looks in the disk cache before it calls ib_cuda_compile. It is
 * called with no lock held. */
extern ib_status (*ib_cuda_find_cubin)(void **cubin, const char *source, int architecture, ib_urgency urgency,
                                       ib_error *err);

/* When a kernel that interprets programs serves in place of a program's own. */
typedef enum { IB_INTERPRET_WHILE_COMPILING, IB_INTERPRET_NEVER, IB_INTERPRET_ALWAYS } ib_interpreter_use;
extern _Atomic ib_interpreter_use ib_cuda_interpreter_use;

/* Runs NVRTC, which must be loaded. The cubin comes from malloc. */
ib_status ib_cuda_compile(void **cubin, size_t *bytes, const char *source, const char *const *options,
                          int option_count, ib_error *err);

/* The files that a kernel's source may include, embedded by the build. */
extern const int ib_kernel_file_count;
extern const char *const ib_kernel_file_names[], *const ib_kernel_file_texts[];

/* An unnormalised transform of the last `rank` axes (1 to 3) of `input`, into a new array.
 * A real input gives the half spectrum. A `real_length` above 0 asks for the inverse of that, and the
 * half spectrum must then be Hermitian, and may be destroyed. cuFFT must be loaded. */
ib_status ib_cuda_fft(ib_array *result, const ib_array *input, int rank, bool inverse, int64_t real_length,
                      ib_error *err);

/* out = a b^T, with rounding errors, for dense float64 arrays of shapes (batch, m, n), (batch, m, k) and
 * (batch, n, k). Each length is from 1 to INT_MAX. cuBLAS must be loaded. */
ib_status ib_cuda_gemm(const ib_array *out, const ib_array *a, const ib_array *b, ib_error *err);

#endif
