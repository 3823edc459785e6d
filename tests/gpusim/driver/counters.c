/* Publishes the counters by name. */
#include "driver/control.h"
#include "driver/driver.h"
#include "engine/engine.h"

Counters counters;

static const struct {
    const char *name;
    const uint64_t *value;
} published[] = {{"launches", &counters.launches},
                 {"host_waits", &counters.host_waits},
                 {"context_waits", &counters.context_waits},
                 {"modules_loaded", &counters.modules_loaded},
                 {"bytes_to_device", &counters.bytes_to_device},
                 {"bytes_to_host", &counters.bytes_to_host},
                 {"bytes_on_device", &counters.bytes_on_device},
                 {"bytes_between_devices", &counters.bytes_between_devices},
                 {"bytes_set", &counters.bytes_set},
                 {"overlapped_copies", &counters.overlapped_copies},
                 {"bytes_loaded", &counters.bytes_loaded},
                 {"bytes_stored", &counters.bytes_stored},
                 {"sector_bytes", &counters.sector_bytes},
                 {"atomics", &counters.atomics},
                 {"loads_1", &counters.loads[0]},
                 {"loads_2", &counters.loads[1]},
                 {"loads_4", &counters.loads[2]},
                 {"loads_8", &counters.loads[3]},
                 {"loads_16", &counters.loads[4]},
                 {"loads_32", &counters.loads[5]},
                 {"stores_1", &counters.stores[0]},
                 {"stores_2", &counters.stores[1]},
                 {"stores_4", &counters.stores[2]},
                 {"stores_8", &counters.stores[3]},
                 {"stores_16", &counters.stores[4]},
                 {"stores_32", &counters.stores[5]},
                 {"instructions", &counters.instructions},
                 {"float64_instructions", &counters.float64_instructions},
                 {"issued", &effort.issued},
                 {"float64_issued", &effort.float64_issued},
                 {"span", &effort.span},
                 {"long_divisions", &effort.long_divisions},
                 {"local_bytes", &effort.local_bytes},
                 {"largest_stack", &counters.largest_stack},
                 {"allocations", &counters.allocations},
                 {"plans_made", &counters.plans_made},
                 {"transforms", &counters.transforms},
                 {"matrix_products", &counters.matrix_products},
                 {"live_allocations", &counters.live.allocations},
                 {"live_bytes", &counters.live.bytes},
                 {"live_pinned_bytes", &counters.live.pinned_bytes},
                 {"live_plans", &counters.live.plans}};

const char *gpusim_counter(size_t index, uint64_t *value) {
    LOCK();
    if (index >= LENGTH(published)) return NULL;
    *value = *published[index].value;
    return published[index].name;
}

void gpusim_reset_counters(void) {
    LOCK();
    counters = (Counters){.live = counters.live};
    effort = (Effort){0};
}
