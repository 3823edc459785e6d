/* Lets Ctrl-C end long work on the host. A back end puts a watch around the work, and each loop that may
 * run long asks ib_interrupted. What an interrupted loop has not written keeps its old contents. */
#ifndef IB_CORE_INTERRUPT_H
#define IB_CORE_INTERRUPT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

/* Work that is shorter than this is never interrupted. */
#define IB_INTERRUPT_NANOSECONDS 50000000

/* Whether to stop, in which case it has recorded why. It is called that often, on the thread that began the
 * watch, and may call isobit itself. The binding sets it; NULL never stops. */
extern bool (*ib_interrupt_hook)(void);

typedef struct ib_watch {
    _Alignas(64) atomic_bool stopped; /* other threads read it, so it has a cache line to itself */
    _Alignas(64) struct ib_watch *outer;
    unsigned looks;
    int64_t due;
} ib_watch;

/* Work under a second watch inside the first always runs to its end, so it may hold a lock. */
void ib_watch_begin(ib_watch *watch);
/* Returns IB_EHOOK if the work was interrupted, and otherwise `status`. */
ib_status ib_watch_end(ib_watch *watch, ib_status status);

/* For the thread pool: the calling thread's watch or NULL, and how a worker comes under it. */
ib_watch *ib_watch_current(void);
void ib_watch_follow(ib_watch *watch);

/* Cheap enough for each tile, on any thread. Once true it stays so: code that would be misled by partial
 * results asks again before it uses them. */
bool ib_interrupted(void);

#endif
