/* Host memory. Faulting fresh pages in costs as much as a pass over them, so large blocks are kept. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/cpu.h"

#define LARGE_BYTES ((size_t)128 << 10)
#define HUGE_PAGE ((size_t)2 << 20)
#define MAX_KEPT_BLOCKS 64
#define KEPT_SHARE_OF_RAM 16

typedef struct {
    void *memory;
    size_t bytes;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block kept[MAX_KEPT_BLOCKS]; /* oldest first */
static int kept_count;
static size_t kept_bytes, kept_limit;

static void lock_pool(void) { pthread_mutex_lock(&lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&lock); }

static void set_up(void) {
    kept_limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / KEPT_SHARE_OF_RAM;
    pthread_atfork(lock_pool, unlock_pool, unlock_pool);
}

/* Eight sizes for each power of two, so that similar arrays share blocks. */
static size_t size_class(size_t bytes) {
    const size_t step = (size_t)1 << (63 - __builtin_clzll(bytes) - 3);
    return (bytes + step - 1) / step * step;
}

static block take(int k) {
    const block taken = kept[k];
    memmove(kept + k, kept + k + 1, (size_t)(--kept_count - k) * sizeof *kept);
    kept_bytes -= taken.bytes;
    return taken;
}

static void trim(int most_blocks, size_t most_bytes) {
    while (kept_count > most_blocks || kept_bytes > most_bytes) {
        const block oldest = take(0);
        munmap(oldest.memory, oldest.bytes);
    }
}

static void *map_block(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

static void *allocate_large(size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    void *memory = NULL;
    lock_pool();
    for (int k = kept_count - 1; k >= 0 && !memory; k--)
        if (kept[k].bytes == bytes) memory = take(k).memory;
    if (!memory) memory = map_block(bytes);
    if (!memory) {
        trim(0, 0);
        memory = map_block(bytes);
    }
    unlock_pool();
    return memory;
}

ib_status ib_cpu_allocate(ib_device *device, void **memory, size_t bytes, ib_error *err) {
    *memory =
        bytes >= LARGE_BYTES ? allocate_large(size_class(bytes)) : aligned_alloc(64, (bytes + 63) / 64 * 64);
    return *memory ? IB_OK : ib_fail(err, IB_EMEMORY, "cannot allocate %zu bytes on %s", bytes, device->name);
}

void ib_cpu_release(ib_device *device, void *memory, size_t bytes) {
    (void)device;
    if (bytes < LARGE_BYTES) {
        free(memory);
        return;
    }
    bytes = size_class(bytes);
    if (bytes > kept_limit) {
        munmap(memory, bytes);
        return;
    }
    lock_pool();
    trim(MAX_KEPT_BLOCKS - 1, kept_limit - bytes);
    kept[kept_count++] = (block){memory, bytes};
    kept_bytes += bytes;
    unlock_pool();
}
