/* Device and pinned allocations, and the record of which bytes have been written. */
#ifndef GPUSIM_MEMORY_H
#define GPUSIM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HOST = -1 };

/* The state that running work sees. A stream-ordered allocation is PENDING until its stream reaches it. */
typedef enum { ALLOCATION_PENDING, ALLOCATION_LIVE, ALLOCATION_FREED } AllocationState;

typedef struct Allocation {
    uint64_t base, size;
    uint8_t *data;
    uint32_t *written;       /* a bit for each byte, set once written; unused below written_prefix */
    uint64_t written_prefix; /* every byte below this is written */
    int device;              /* or HOST, for pinned memory */
    AllocationState state;
    bool released; /* the program has freed it, though the free may still be queued */
    struct CUmemPoolHandle_st *pool;
    struct CUstream_st *free_stream; /* where that free is queued */
    uint64_t free_ticket;
    uint64_t cleared_ticket; /* the last work found to be ordered before that free */
    int queued_work;         /* that holds a pointer to this record */
    struct Allocation *next; /* pinned memory only */
} Allocation;

/* Returns NULL if the host cannot back it. A device address is never a valid host address. */
Allocation *allocation_create(int device, uint64_t size, AllocationState);

/* A device allocation's record stays, so that a later access is known as a use after free. */
void allocation_destroy(Allocation *);

/* The allocation that `address` points into or has run out of, live or not; NULL if there is none. */
Allocation *allocation_near(uint64_t address);

/* Both return NULL if the access is sound, else the cause, valid until the next call. The first judges a
 * call being made, the second the work now running. `device` is who accesses it; HOST may reach any. */
const char *memory_check_call(uint64_t address, uint64_t size, int device, Allocation **);
const char *memory_check_work(uint64_t address, uint64_t size, int device, Allocation **);

void mark_written(Allocation *, uint64_t offset, uint64_t size);
void mark_unwritten(Allocation *, uint64_t offset, uint64_t size);
bool is_written(Allocation *, uint64_t offset, uint64_t size);

/* Sets and marks bytes. Zeroing a large range commits no host memory. */
void memory_fill(Allocation *, uint64_t offset, uint8_t value, uint64_t size);

#endif
