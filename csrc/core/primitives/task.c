#include "core/primitives/task.h"

_Static_assert(IB_TASK_COUNT <= UINT8_MAX, "a task's number fits the `op` of an instruction");

const ib_task_info ib_tasks[] = {
#define IB_TASK(name, header, type, fields) {#name, header, #type, fields},
#include "core/tasks.def"
#undef IB_TASK
    {0}};
