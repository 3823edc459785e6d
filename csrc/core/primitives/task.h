/* The task primitive, which runs one row of core/tasks.def. */
#ifndef IB_CORE_PRIMITIVES_TASK_H
#define IB_CORE_PRIMITIVES_TASK_H

#include "math/types.h"

#define IB_TASK_WORDS 192 /* the most that a task's struct may hold */

typedef enum {
#define IB_TASK(name, ...) IB_TASK_##name,
#include "core/tasks.def"
#undef IB_TASK
    IB_TASK_COUNT
} ib_task;

typedef struct {
    const char *name, *header, *type, *fields;
} ib_task_info;

extern const ib_task_info ib_tasks[];

typedef struct {
    ib_task task;
    int64_t cost; /* of an item, roughly, in elements read or written. At least 1 */
    /* If not 0, each item has this much to itself while it runs. On the CPU, the struct's first word then
     * points to it. On a GPU it is the shared memory of a block, all of whose threads work on the item. */
    int64_t scratch_bytes;
    struct {
        int64_t items; /* at least 1 */
        uint64_t words[IB_TASK_WORDS];
    } args;
} ib_task_job;

#endif
