#include "driver/memory.h"

#include "driver/driver.h"
#include "sampling.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A device address is TAG, an allocation's number and an offset. The tag makes it non-canonical on x86-64 and
 * aarch64, so the host faults on it. MARGIN keeps small underruns near, and is aligned to 256 bytes only. */
#define TAG (UINT64_C(0x4040) << 48)
enum { OFFSET_BITS = 37, NUMBER_BITS = 17, MARGIN = (1 << 20) + 256, SPARSE_BYTES = 32 << 20 };

static Allocation *numbered[1 << NUMBER_BITS], *pinned;
static uint32_t next_number;

static void *reserve(size_t bytes, bool sparse, bool cleared) {
    if (!sparse) return cleared ? calloc(1, bytes) : malloc(bytes);
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void unreserve(void *memory, size_t bytes, bool sparse) {
    if (!sparse)
        free(memory);
    else if (memory)
        munmap(memory, bytes);
}

static bool is_sparse(const Allocation *a) { return a->size >= SPARSE_BYTES || a->device == HOST; }

static size_t shadow_bytes(const Allocation *a) { return (a->size / 32 + 1) * sizeof *a->written; }

static void release_storage(Allocation *a) {
    unreserve(a->data, a->size, is_sparse(a));
    unreserve(a->written, shadow_bytes(a), is_sparse(a));
    a->data = NULL;
    a->written = NULL;
}

/* Allocation numbers are reused in rotation, so that a stale pointer stays stale for as long as possible. */
static bool give_address(Allocation *a) {
    for (size_t tries = 0; tries < LENGTH(numbered); tries++) {
        const uint32_t number = next_number++ % LENGTH(numbered);
        const Allocation *old = numbered[number];
        if (old && (old->state != ALLOCATION_FREED || old->queued_work)) continue;
        free(numbered[number]);
        numbered[number] = a;
        a->base = TAG | (uint64_t)number << OFFSET_BITS | MARGIN;
        return true;
    }
    return false;
}

Allocation *allocation_create(int device, uint64_t size, AllocationState state) {
    if (size > low_bits(OFFSET_BITS) - 2 * MARGIN) return NULL;
    Allocation *a = zeroed(sizeof *a);
    *a = (Allocation){.size = size, .device = device, .state = state};
    if (is_sampling()) a->written_prefix = size;
    a->data = reserve(size, is_sparse(a), is_sampling());
    a->written = reserve(shadow_bytes(a), is_sparse(a), true);
    if (!a->data || !a->written || (device != HOST && !give_address(a))) {
        release_storage(a);
        free(a);
        return NULL;
    }
    if (device == HOST) {
        memset(a->data, 0xa5, smaller(size, 1 << 16)); /* new pinned memory is not zeroed either */
        a->base = (uintptr_t)a->data;
        a->written_prefix = size; /* the host's writes cannot be seen */
        a->next = pinned;
        pinned = a;
    }
    return a;
}

void allocation_destroy(Allocation *a) {
    release_storage(a);
    a->state = ALLOCATION_FREED;
    a->released = true;
    if (a->device != HOST) return;
    Allocation **link = &pinned;
    while (*link != a) link = &(*link)->next;
    *link = a->next;
    free(a);
}

Allocation *allocation_near(uint64_t address) {
    if (address >> (OFFSET_BITS + NUMBER_BITS) == TAG >> (OFFSET_BITS + NUMBER_BITS))
        return numbered[(address >> OFFSET_BITS) % LENGTH(numbered)];
    Allocation *a = pinned;
    while (a && address - a->base >= a->size) a = a->next;
    return a;
}

static const char *describe(const char *cause, const Allocation *a, uint64_t address, uint64_t size) {
    static char text[256];
    if (a)
        snprintf(text, sizeof text,
                 "%s: %" PRIu64 " bytes at offset %" PRId64 " of an allocation of %" PRIu64, cause, size,
                 (int64_t)(address - a->base), a->size);
    else
        snprintf(text, sizeof text, "%s: %" PRIu64 " bytes at %#" PRIx64, cause, size, address);
    return text;
}

static const char *reach_problem(const Allocation *a, uint64_t address, uint64_t size, int device) {
    if (!a) return "not a device address";
    if (a->state == ALLOCATION_FREED) return "use after free";
    if (size > a->size || address - a->base > a->size - size) return "out of bounds";
    if (device != HOST && a->device != HOST && a->device != device) return "memory of another device";
    return NULL;
}

const char *memory_check_call(uint64_t address, uint64_t size, int device, Allocation **found) {
    const Allocation *a = *found = allocation_near(address);
    const char *cause = a && a->released ? "use after free" : reach_problem(a, address, size, device);
    return cause ? describe(cause, a, address, size) : NULL;
}

static const char *order_problem(Allocation *a) {
    if (a->state == ALLOCATION_PENDING) return "use is not ordered after the allocation";
    if (!a->free_stream || a->cleared_ticket == running.ticket) return NULL;
    if (!stream_follows(a->free_stream, a->free_ticket, running)) return "use is not ordered before the free";
    a->cleared_ticket = running.ticket;
    return NULL;
}

const char *memory_check_work(uint64_t address, uint64_t size, int device, Allocation **found) {
    Allocation *a = *found = allocation_near(address);
    const char *cause = reach_problem(a, address, size, device);
    if (!cause) cause = order_problem(a);
    return cause ? describe(cause, a, address, size) : NULL;
}

/* The bits of shadow word `word` that lie in the bytes [begin, end). */
static uint32_t bits_within(uint64_t word, uint64_t begin, uint64_t end) {
    const uint64_t first = 32 * word;
    if (begin <= first && first + 32 <= end) return UINT32_MAX;
    return (uint32_t)(low_bits((unsigned)smaller(end - first, 32)) &
                      ~low_bits((unsigned)(larger(begin, first) - first)));
}

static void set_bits(Allocation *a, uint64_t begin, uint64_t end) {
    for (uint64_t word = begin / 32; 32 * word < end; word++)
        a->written[word] |= bits_within(word, begin, end);
}

void mark_written(Allocation *a, uint64_t offset, uint64_t size) {
    if (offset <= a->written_prefix)
        a->written_prefix = larger(a->written_prefix, offset + size);
    else
        set_bits(a, offset, offset + size);
}

void mark_unwritten(Allocation *a, uint64_t offset, uint64_t size) {
    const uint64_t end = offset + size;
    if (a->written_prefix > end) set_bits(a, end, a->written_prefix);
    a->written_prefix = smaller(a->written_prefix, offset);
    for (uint64_t word = offset / 32; 32 * word < end; word++)
        a->written[word] &= ~bits_within(word, offset, end);
}

bool is_written(Allocation *a, uint64_t offset, uint64_t size) {
    const uint64_t end = offset + size;
    if (end <= a->written_prefix) return true;
    while (a->written[a->written_prefix / 32] == UINT32_MAX)
        a->written_prefix = round_up(a->written_prefix + 1, 32);
    const uint64_t begin = larger(offset, a->written_prefix);
    for (uint64_t word = begin / 32; 32 * word < end; word++)
        if (~a->written[word] & bits_within(word, begin, end)) return false;
    return true;
}

void memory_fill(Allocation *a, uint64_t offset, uint8_t value, uint64_t size) {
    mark_written(a, offset, size);
    if (value == 0 && size >= SPARSE_BYTES) {
        const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), end = offset + size;
        const uint64_t first = round_up(offset, page), last = end / page * page;
        if (madvise(a->data + first, last - first, MADV_DONTNEED) == 0) {
            memset(a->data + offset, 0, first - offset);
            memset(a->data + last, 0, end - last);
            return;
        }
    }
    memset(a->data + offset, value, size);
}
