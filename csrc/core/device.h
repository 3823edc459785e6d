/* The back-end interface. Every function may be called from any thread. Work on a device takes effect in
 * the order of the calls, and may still be running when a call returns. */
#ifndef IB_CORE_DEVICE_H
#define IB_CORE_DEVICE_H

#include "core/error.h"
#include "core/program.h"

typedef struct ib_device ib_device;

/* The most bytes that one upload takes. */
#define IB_STAGE_BYTES ((size_t)8 << 20)

/* Writes the bytes of one upload to host memory. */
typedef ib_status ib_stage_fn(void *context, void *stage, ib_error *err);
/* Copies between two pieces of host memory. */
typedef ib_status ib_host_copy_fn(void *to, const void *from, size_t bytes, ib_error *err);

/* In bytes. */
typedef struct {
    size_t used, cached; /* by isobit's arrays, and by its pool for later ones */
    size_t free, total;
} ib_memory_info;

typedef struct {
    /* `bytes` is not 0. The memory is not cleared. */
    ib_status (*allocate)(ib_device *, void **memory, size_t bytes, ib_error *);
    void (*release)(ib_device *, void *memory, size_t bytes);
    /* The same for memory on which other libraries may still have work queued. NULL as for wait_for_all. */
    void (*release_exported)(ib_device *, void *memory, size_t bytes);
    ib_status (*measure_memory)(ib_device *, ib_memory_info *, ib_error *);
    /* Hands back what is only kept for speed. An allocation that fails does so by itself. */
    ib_status (*free_cached)(ib_device *, ib_error *);
    /* Runs any primitive. It ORs the faults that it meets into *faults, and waits only if the program has
     * checks. */
    ib_status (*run)(ib_device *, const ib_plan *, unsigned *faults, ib_error *);
    ib_status (*wait)(ib_device *, ib_error *);
    /* Waits for other libraries' work on the device too. NULL if nothing is ever queued. */
    ib_status (*wait_for_all)(ib_device *, ib_error *);
    /* These two are NULL for the host itself, which programs read and write directly. */
    ib_status (*upload)(ib_device *, void *to, size_t bytes, ib_stage_fn *fill, void *context, ib_error *);
    ib_status (*download)(ib_device *, void *to, const void *from, size_t bytes, ib_host_copy_fn *copy,
                          ib_error *);
} ib_backend;

struct ib_device {
    const ib_backend *backend;
    char name[16]; /* "cpu" or "cuda:N" */
};

/* The CPU. Defined by its back end. */
extern ib_device ib_host;

#endif
