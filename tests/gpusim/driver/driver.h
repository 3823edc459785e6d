/* What the parts of the stand-in driver share. One lock guards all of it, and all work runs under that lock.
 */
#ifndef GPUSIM_DRIVER_H
#define GPUSIM_DRIVER_H

#include "common.h"

#include <cuda.h>
#include <stdbool.h>

enum { MAX_DEVICES = 8, MAX_BLOCK_THREADS = 1024, DEFAULT_SHARED_BYTES = 48 << 10, BLOCK_REGISTERS = 65536 };

/* settings.c: the GPUSIM_* variables, read at the first call. */
typedef struct {
    int architectures[MAX_DEVICES], devices, multiprocessors, driver_version;
    uint64_t memory, watchdog;
    bool pools, late_pageable;
} Settings;

extern Settings settings;
void read_settings(void);
uint64_t random_below(uint64_t limit);

/* counters.c */
typedef struct {
    uint64_t launches, host_waits, context_waits, modules_loaded;
    uint64_t bytes_to_device, bytes_to_host, bytes_on_device, bytes_between_devices, bytes_set;
    uint64_t bytes_loaded, bytes_stored, sector_bytes, atomics;
    uint64_t loads[6], stores[6]; /* by log2 of the width */
    uint64_t instructions, float64_instructions;
    uint64_t largest_stack;
    uint64_t allocations, plans_made, transforms, matrix_products, overlapped_copies;
    struct {
        uint64_t allocations, bytes, pinned_bytes, plans;
    } live; /* a reset keeps these */
} Counters;

extern Counters counters;

/* faults.c */
extern CUresult sticky_error;

/* Both print and record a report, and return `error`. After a fault, every call in a context fails with it.
 */
int violation(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
CUresult fault(CUresult error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns the error that a test has injected into this call, or 0. */
int injected_error(const char *function);
bool inject_from_setting(const char *setting); /* false if it is malformed */

/* calls.c */
typedef enum { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } Needs;

typedef struct {
    CUresult status;
} Call;

extern const char *current_call;
CUresult check_needs(Needs);
Call call_begin(const char *function, Needs);
void call_end(const Call *);
Call lock_driver(void); /* for the control functions, which no injected failure may touch */

/* Opens an entry point: takes the lock until it returns, and returns early if the call must fail. */
#define ENTER(needs)                                                                                         \
    const Call call __attribute__((cleanup(call_end))) = call_begin(__func__, needs);                        \
    if (call.status != CUDA_SUCCESS) return call.status

#define LOCK() const Call call __attribute__((cleanup(call_end), unused)) = lock_driver()

/* Returns from an entry point with a violation unless `condition` holds. */
#define REQUIRE(condition, error, ...)                                                                       \
    do {                                                                                                     \
        if (!(condition)) return violation(error, __VA_ARGS__);                                              \
    } while (0)

/* Handles are never freed, so that use of a destroyed one can be told by its tag. */
typedef enum { TAG_DEAD, TAG_STREAM = 0x57e0, TAG_EVENT, TAG_POOL, TAG_MODULE, TAG_FUNCTION } Tag;

/* devices.c */
struct CUctx_st {
    int retained;
    uint64_t bytes_used;
};

extern struct CUctx_st contexts[MAX_DEVICES];
int current_device(void); /* -1 without a current context */
int device_of(CUcontext); /* -1 unless it is a retained context */
int shared_memory_limit(int device);

/* streams.c */
typedef struct Work {
    /* Does the work, or only cleans up if sticky_error is set. The stream then frees the Work. */
    void (*run)(struct Work *);
    uint64_t ticket; /* rises with each piece of work, across all streams */
    struct Work *next;
} Work;

struct CUstream_st {
    Tag tag;
    int device;
    bool blocking; /* ordered with the legacy stream */
    Work *first, *last;
    int queued;
    struct CUstream_st *next;
};

/* The point in a stream just after the work with this ticket. */
typedef struct {
    CUstream stream;
    uint64_t ticket;
} Position;

extern Position running;
extern bool exiting;

/* Replaces a handle by its stream in the current context. Reports and returns false if there is none. */
bool resolve_stream(CUstream *);
Position enqueue(CUstream, Work *, void (*run)(Work *));
void run_until(Position);
void run_device(int device); /* HOST: every device */

bool is_reached(Position);

/* Whether `earlier`, which has yet to finish, is sure to do so before this ticket's work in `stream`. */
bool stream_follows(CUstream stream, uint64_t ticket, Position earlier);

/* Counts a wait by the host, lets pools shrink, and returns the sticky error. */
CUresult finish_wait(void);

/* allocate.c */
struct Allocation *device_allocate(int device, uint64_t size); /* NULL if memory is short */
void device_free(struct Allocation *);
void trim_pools(void);

#endif
