/* Asynchronous copies and fills. Each is checked when it is asked for and again when it runs. */
#include "driver/driver.h"
#include "driver/memory.h"

#include <string.h>

typedef struct {
    Work work;
    const char *call;
    uint64_t size;
    CUdeviceptr to, from; /* 0 for the host's side, and for the source of a fill */
    uint8_t *host;
    Allocation *pinned;
    uint8_t value;
    uint8_t staged[]; /* what a pageable source held at the call */
} Copy;

/* Returns the bytes at a device address, or NULL after a fault. */
static uint8_t *reach(const Copy *copy, CUdeviceptr address, bool reads) {
    Allocation *a;
    const char *problem = memory_check_work(address, copy->size, HOST, &a);
    if (problem) {
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: %s", copy->call, problem);
        return NULL;
    }
    const uint64_t offset = address - a->base;
    if (reads && !is_written(a, offset, copy->size)) {
        fault(CUDA_ERROR_LAUNCH_FAILED,
              "%s: read of uninitialised global memory within %llu bytes at offset %llu", copy->call,
              (unsigned long long)copy->size, (unsigned long long)offset);
        return NULL;
    }
    if (!reads) mark_written(a, offset, copy->size);
    return a->data + offset;
}

static void run_copy(Work *work) {
    const Copy *copy = (Copy *)work;
    if (copy->pinned) copy->pinned->queued_work--;
    if (sticky_error) return;
    const uint8_t *from = copy->from ? reach(copy, copy->from, true) : copy->host;
    if (!from) return;
    uint8_t *to = copy->to ? reach(copy, copy->to, false) : copy->host;
    if (!to) return;
    const bool host_gone = exiting && copy->host && !copy->pinned && copy->host != copy->staged;
    if (!host_gone) memcpy(to, from, copy->size);
}

static void run_fill(Work *work) {
    const Copy *fill = (Copy *)work;
    if (sticky_error || !reach(fill, fill->to, false)) return;
    Allocation *a = allocation_near(fill->to);
    memory_fill(a, fill->to - a->base, fill->value, fill->size);
}

static bool check_range(CUdeviceptr address, size_t size, int device) {
    Allocation *a;
    const char *problem = memory_check_call(address, size, device, &a);
    return !problem || violation(false, "%s", problem);
}

static Copy *new_copy(CUdeviceptr to, CUdeviceptr from, size_t size, size_t staged_bytes) {
    Copy *copy = checked(malloc(sizeof *copy + staged_bytes));
    *copy = (Copy){.call = current_call, .size = size, .to = to, .from = from};
    return copy;
}

/* A pinned buffer is used when the copy runs. So is a pageable destination; a pageable source is staged at
 * the call unless the settings say otherwise. */
static CUresult copy_with_host(CUdeviceptr address, void *host, size_t size, CUstream stream, bool upload) {
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    if (!size) return CUDA_SUCCESS;
    if (!check_range(address, size, HOST)) return CUDA_ERROR_INVALID_VALUE;
    Allocation *pinned = allocation_near((uintptr_t)host);
    REQUIRE(host && (!pinned || pinned->device == HOST), CUDA_ERROR_INVALID_VALUE, "not a host address");
    if (pinned && !check_range((uintptr_t)host, size, HOST)) return CUDA_ERROR_INVALID_VALUE;
    const bool staged = upload && !pinned && !settings.late_pageable;
    Copy *copy = new_copy(upload ? address : 0, upload ? 0 : address, size, staged ? size : 0);
    copy->host = staged ? memcpy(copy->staged, host, size) : host;
    copy->pinned = pinned;
    if (pinned && stream->first && stream->last->run == run_copy) counters.overlapped_copies++;
    if (pinned) pinned->queued_work++;
    *(upload ? &counters.bytes_to_device : &counters.bytes_to_host) += size;
    enqueue(stream, &copy->work, run_copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return copy_with_host(to, (void *)from, size, stream, true);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return copy_with_host(from, to, size, stream, false);
}

static CUresult copy_on_devices(CUdeviceptr to, int to_device, CUdeviceptr from, int from_device, size_t size,
                                CUstream stream) {
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    if (!size) return CUDA_SUCCESS;
    if (!check_range(to, size, to_device) || !check_range(from, size, from_device))
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(to >= from + size || from >= to + size, CUDA_ERROR_INVALID_VALUE, "the two ranges overlap");
    const bool crosses = allocation_near(to)->device != allocation_near(from)->device;
    *(crosses ? &counters.bytes_between_devices : &counters.bytes_on_device) += size;
    enqueue(stream, &new_copy(to, from, size, 0)->work, run_copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return copy_on_devices(to, HOST, from, HOST, size, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                           size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    const int to_device = device_of(to_context), from_device = device_of(from_context);
    REQUIRE(to_device >= 0 && from_device >= 0, CUDA_ERROR_INVALID_CONTEXT, "not a retained context");
    return copy_on_devices(to, to_device, from, from_device, size, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    if (!size) return CUDA_SUCCESS;
    if (!check_range(to, size, stream->device)) return CUDA_ERROR_INVALID_VALUE;
    Copy *fill = new_copy(to, 0, size, 0);
    fill->value = value;
    counters.bytes_set += size;
    enqueue(stream, &fill->work, run_fill);
    return CUDA_SUCCESS;
}
