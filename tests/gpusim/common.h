/* Small helpers for every part of the simulator. */
#ifndef GPUSIM_COMMON_H
#define GPUSIM_COMMON_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* The simulator's own bookkeeping has no error path: without host memory no test result means anything. */
static inline void *checked(void *pointer) {
    if (pointer) return pointer;
    fputs("gpusim: out of host memory\n", stderr);
    abort();
}

static inline void *zeroed(size_t bytes) { return checked(calloc(1, bytes ? bytes : 1)); }

static inline size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

static inline uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
