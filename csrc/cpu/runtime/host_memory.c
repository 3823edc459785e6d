#define _GNU_SOURCE
#include "cpu/runtime/host_memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PATH_BYTES 1024

/* The names that differ between the two versions of control groups. */
typedef struct {
    const char *controller, *mount, *limit, *usage, *active_files, *inactive_files;
} hierarchy;

static const hierarchy hierarchies[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", "active_file ", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_active_file ", "total_inactive_file "},
};

/* The number on the file's first line that starts with `label`, or `absent`. */
static size_t read_number(const char *folder, const char *name, const char *label, size_t absent) {
    char text[PATH_BYTES + 32];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file) return absent;
    size_t number = absent;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, label, strlen(label)) == 0 && sscanf(text + strlen(label), "%zu", &number) == 1)
            break;
    fclose(file);
    return number;
}

static size_t saturating_subtract(size_t amount, size_t taken) { return amount > taken ? amount - taken : 0; }

static void apply_limit(ib_host_memory *memory, size_t limit, size_t used) {
    if (limit < memory->total) memory->total = limit;
    if (saturating_subtract(limit, used) < memory->free) memory->free = saturating_subtract(limit, used);
}

static bool find_own_group(char *folder, const hierarchy *h) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return false;
    char line[PATH_BYTES - 32];
    const char *match = NULL;
    while (!match && fgets(line, sizeof line, file)) match = strstr(line, h->controller);
    fclose(file);
    if (!match) return false;
    match += strlen(h->controller);
    snprintf(folder, PATH_BYTES, "%s%.*s", h->mount, (int)strcspn(match, "\n"), match);
    return true;
}

/* The limit of every group from ours up to the root applies. A container may see its own group as the
 * root. */
static void apply_group_limits(ib_host_memory *memory, const hierarchy *h) {
    char folder[PATH_BYTES];
    if (!find_own_group(folder, h)) return;
    for (; strlen(folder) >= strlen(h->mount); *strrchr(folder, '/') = '\0') {
        const size_t limit = read_number(folder, h->limit, "", SIZE_MAX);
        if (limit == SIZE_MAX) continue;
        const size_t files = read_number(folder, "memory.stat", h->active_files, 0) +
                             read_number(folder, "memory.stat", h->inactive_files, 0);
        apply_limit(memory, limit, saturating_subtract(read_number(folder, h->usage, "", 0), files));
    }
}

ib_host_memory ib_measure_host_memory(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), total = (size_t)sysconf(_SC_PHYS_PAGES) * page;
    ib_host_memory memory = {read_number("/proc", "meminfo", "MemAvailable:", total / 1024) * 1024, total};
    for (size_t k = 0; k < sizeof hierarchies / sizeof *hierarchies; k++)
        apply_group_limits(&memory, &hierarchies[k]);
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        apply_limit(&memory, addresses.rlim_cur, read_number("/proc/self", "statm", "", 0) * page);
    return memory;
}
