#include "cuda/runtime/free_lists.h"

#include <stdlib.h>

#define SMALLEST_BLOCK 512
#define STEP_BITS 3 /* eight sizes for each power of two, so that similar arrays share blocks */

typedef struct ib_block {
    struct ib_block *next;
    CUdeviceptr memory;
    size_t bytes;
} ib_block;

static size_t rounded_size(size_t bytes) {
    if (bytes <= SMALLEST_BLOCK) return SMALLEST_BLOCK;
    const size_t step = (size_t)1 << (ib_bits_for((int64_t)bytes) - 1 - STEP_BITS);
    return (bytes + step - 1) / step * step;
}

static size_t bucket_of(uint64_t key) { return (key * 0x9e3779b97f4a7c15u >> 32) % IB_BLOCK_BUCKETS; }

static void push(ib_block **list, ib_block *block) {
    block->next = *list;
    *list = block;
}

static ib_block *pop(ib_block **list) {
    ib_block *block = *list;
    if (block) *list = block->next;
    return block;
}

/* These two need the lock. */
static void keep(ib_gpu *gpu, ib_block *block) {
    push(&gpu->free_blocks[bucket_of(rounded_size(block->bytes))], block);
    gpu->free_block_bytes += block->bytes;
}

static ib_block *find_free(ib_gpu *gpu, size_t bytes) {
    const size_t most = rounded_size(bytes);
    ib_block **link = &gpu->free_blocks[bucket_of(most)];
    while (*link && ((*link)->bytes < bytes || (*link)->bytes > most)) link = &(*link)->next;
    if (*link) gpu->free_block_bytes -= (*link)->bytes;
    return pop(link);
}

/* Where memory is short, the size is not rounded up. */
static ib_status allocate(ib_gpu *gpu, ib_block *block, size_t bytes, ib_error *err) {
    block->bytes = rounded_size(bytes);
    const CUresult result = ib_driver.cuMemAlloc_v2(&block->memory, block->bytes);
    if (result != CUDA_ERROR_OUT_OF_MEMORY) return ib_gpu_check(gpu, result, "cuMemAlloc", err);
    block->bytes = bytes;
    return IB_CUDA(gpu, err, cuMemAlloc_v2, &block->memory, bytes);
}

ib_status ib_blocks_take(ib_gpu *gpu, CUdeviceptr *memory, size_t bytes, ib_error *err) {
    pthread_mutex_lock(&gpu->block_lock);
    ib_block *block = find_free(gpu, bytes);
    pthread_mutex_unlock(&gpu->block_lock);
    if (!block) {
        if (!(block = malloc(sizeof *block))) return ib_fail(err, IB_EMEMORY, "out of host memory");
        const ib_status status = allocate(gpu, block, bytes, err);
        if (status != IB_OK) {
            free(block);
            return status;
        }
    }
    *memory = block->memory;
    pthread_mutex_lock(&gpu->block_lock);
    push(&gpu->taken_blocks[bucket_of(*memory)], block);
    pthread_mutex_unlock(&gpu->block_lock);
    return IB_OK;
}

void ib_blocks_put_back(ib_gpu *gpu, CUdeviceptr memory) {
    pthread_mutex_lock(&gpu->block_lock);
    ib_block **link = &gpu->taken_blocks[bucket_of(memory)];
    while ((*link)->memory != memory) link = &(*link)->next;
    keep(gpu, pop(link));
    pthread_mutex_unlock(&gpu->block_lock);
}

ib_status ib_blocks_trim(ib_gpu *gpu, ib_error *err) {
    /* They are set aside before the wait, which would not cover one that another thread used meanwhile. */
    ib_block *unused = NULL;
    pthread_mutex_lock(&gpu->block_lock);
    for (int k = 0; k < IB_BLOCK_BUCKETS; k++)
        while (gpu->free_blocks[k]) push(&unused, pop(&gpu->free_blocks[k]));
    gpu->free_block_bytes = 0;
    pthread_mutex_unlock(&gpu->block_lock);

    ib_status status = ib_gpu_wait(gpu, err);
    while (unused && status == IB_OK) {
        status = ib_gpu_check(gpu, ib_driver.cuMemFree_v2(unused->memory), "cuMemFree", err);
        if (status == IB_OK) free(pop(&unused));
    }
    pthread_mutex_lock(&gpu->block_lock);
    while (unused) keep(gpu, pop(&unused));
    pthread_mutex_unlock(&gpu->block_lock);
    return status;
}
