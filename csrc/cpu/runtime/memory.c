/* Host memory. Faulting fresh pages in costs as much as a pass over them, so large freed blocks are
 * pooled. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "cpu/cpu.h"
#include "cpu/runtime/host_memory.h"

/* Tells AddressSanitizer where an array ends within its block. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

#define LARGE_BYTES ((size_t)128 << 10)
#define HUGE_PAGE ((size_t)2 << 20)
#define MAX_POOLED_BLOCKS 64
#define POOLED_SHARE_OF_RAM 16

typedef struct {
    void *memory;
    size_t bytes;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block pooled[MAX_POOLED_BLOCKS]; /* oldest first */
static int pooled_count;
static size_t pooled_bytes, pooled_limit;
static atomic_size_t used_bytes, refused_scratch;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&lock); }

static void set_up(void) {
    pooled_limit = ib_measure_host_memory().total / POOLED_SHARE_OF_RAM;
    pthread_atfork(take_lock, unlock_pool, unlock_pool);
}

static void lock_pool(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    take_lock();
}

/* Eight sizes for each power of two, so that similar arrays share blocks. */
static size_t size_class(size_t bytes) {
    const size_t step = (size_t)1 << (63 - __builtin_clzll(bytes) - 3);
    return (bytes + step - 1) / step * step;
}

static block take(int k) {
    const block taken = pooled[k];
    memmove(pooled + k, pooled + k + 1, (size_t)(--pooled_count - k) * sizeof *pooled);
    pooled_bytes -= taken.bytes;
    return taken;
}

static void unmap(block b) {
    ASAN_UNPOISON_MEMORY_REGION(b.memory, b.bytes);
    munmap(b.memory, b.bytes);
}

static void trim(int most_blocks, size_t most_bytes) {
    while (pooled_count > most_blocks || pooled_bytes > most_bytes) unmap(take(0));
}

static void *map_block(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

static void *take_or_map(size_t bytes) {
    void *memory = NULL;
    lock_pool();
    for (int k = pooled_count - 1; k >= 0 && !memory; k--)
        if (pooled[k].bytes == bytes) memory = take(k).memory;
    unlock_pool();
    return memory ? memory : map_block(bytes);
}

/* On a cache line. The byte before it says how far back malloc's block starts. */
static void *allocate_on_line(size_t bytes) {
    unsigned char *start = malloc(bytes + 64);
    if (!start) return NULL;
    unsigned char *memory = start + 64 - (uintptr_t)start % 64;
    memory[-1] = (unsigned char)(memory - start);
    ASAN_POISON_MEMORY_REGION(memory + bytes, (size_t)(start + 64 - memory));
    return memory;
}

void ib_cpu_quick_free(void *memory) {
    if (memory) free((unsigned char *)memory - ((unsigned char *)memory)[-1]);
}

static void *try_allocate(size_t bytes) {
    const size_t rounded = bytes >= LARGE_BYTES ? size_class(bytes) : (bytes + 63) / 64 * 64;
    void *memory = bytes >= LARGE_BYTES ? take_or_map(rounded) : allocate_on_line(rounded);
    if (!memory) return NULL;
    ASAN_POISON_MEMORY_REGION(memory, rounded);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    atomic_fetch_add_explicit(&used_bytes, bytes, memory_order_relaxed);
    return memory;
}

ib_status ib_cpu_lacks_memory(size_t bytes, ib_error *err) {
    const ib_host_memory host = ib_measure_host_memory();
    return ib_fail(err, IB_EMEMORY, "cannot allocate %zu bytes on %s: %zu of its %zu bytes are free", bytes,
                   ib_host.name, host.free, host.total);
}

void *ib_cpu_scratch(size_t bytes) {
    void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
    if (!memory) refused_scratch = bytes;
    return memory;
}

void *ib_cpu_pooled_scratch(size_t bytes) {
    void *memory = try_allocate(bytes);
    if (!memory) refused_scratch = bytes;
    return memory;
}

void *ib_cpu_quick_scratch(size_t bytes) {
    void *memory = allocate_on_line(bytes);
    if (!memory) refused_scratch = bytes;
    return memory;
}

size_t ib_cpu_refused_scratch(void) { return refused_scratch; }

ib_status ib_cpu_free_cached(ib_device *device, ib_error *err) {
    (void)device, (void)err;
    lock_pool();
    trim(0, 0);
    unlock_pool();
    return IB_OK;
}

ib_status ib_cpu_measure_memory(ib_device *device, ib_memory_info *info, ib_error *err) {
    (void)device, (void)err;
    const ib_host_memory host = ib_measure_host_memory();
    lock_pool();
    *info = (ib_memory_info){used_bytes, pooled_bytes, host.free, host.total};
    unlock_pool();
    return IB_OK;
}

ib_status ib_cpu_allocate(ib_device *device, void **memory, size_t bytes, ib_error *err) {
    if ((*memory = try_allocate(bytes))) return IB_OK;
    IB_TRY(ib_cpu_free_cached(device, err));
    if ((*memory = try_allocate(bytes))) return IB_OK;
    return ib_cpu_lacks_memory(bytes, err);
}

void ib_cpu_release(ib_device *device, void *memory, size_t bytes) {
    (void)device;
    atomic_fetch_sub_explicit(&used_bytes, bytes, memory_order_relaxed);
    if (bytes < LARGE_BYTES) {
        ib_cpu_quick_free(memory);
        return;
    }
    bytes = size_class(bytes);
    if (bytes > pooled_limit) {
        unmap((block){memory, bytes});
        return;
    }
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    lock_pool();
    trim(MAX_POOLED_BLOCKS - 1, pooled_limit - bytes);
    pooled[pooled_count++] = (block){memory, bytes};
    pooled_bytes += bytes;
    unlock_pool();
}
