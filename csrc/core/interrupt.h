/* Cooperative cancellation, which lets Ctrl-C end long work on the host. A back end brackets the work with
 * ib_watch_begin and ib_watch_end, and each loop that may run long polls ib_interrupted. What an
 * interrupted loop has not written keeps its old contents. */
#ifndef IB_CORE_INTERRUPT_H
#define IB_CORE_INTERRUPT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

/* Work that is shorter than this is never interrupted. */
#define IB_INTERRUPT_NANOSECONDS 50000000

/* Returns whether to stop, in which case it has recorded why. It is called once every
 * IB_INTERRUPT_NANOSECONDS, on the thread that began the watch, and may call isobit itself. The binding
 * sets it. While it is NULL, nothing is interrupted. */
extern bool (*ib_interrupt_hook)(void);

typedef struct ib_watch {
    _Alignas(64) atomic_bool stopped; /* other threads read it, so it has a cache line to itself */
    _Alignas(64) struct ib_watch *outer;
    unsigned polls;
    int64_t due;
} ib_watch;

/* Watches nest. Work under an inner one always runs to its end, so it may hold a lock. */
void ib_watch_begin(ib_watch *watch);
/* Returns IB_EHOOK if the work was interrupted, and otherwise `status`. */
ib_status ib_watch_end(ib_watch *watch, ib_status status);

/* For the thread pool: ib_watch_current gives the caller's watch or NULL, and a worker passes that to
 * ib_watch_follow. */
ib_watch *ib_watch_current(void);
void ib_watch_follow(ib_watch *watch);

/* Cheap enough for each tile, on any thread. Once true it stays so: code that would be misled by partial
 * results asks again before it uses them. */
bool ib_interrupted(void);

#endif
