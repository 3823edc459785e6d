/* With GPUSIM_SAMPLE=1 a big grid runs only the blocks at its start, middle and end, and new device memory
 * reads as zeros. That shows how kernels address a huge array whose other elements are all zero. */
#ifndef GPUSIM_SAMPLING_H
#define GPUSIM_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static inline bool is_sampling(void) {
    const char *text = getenv("GPUSIM_SAMPLE");
    return text && *text == '1';
}

static inline bool is_in_sample(uint64_t block, uint64_t blocks) {
    const uint64_t reach = 32;
    return blocks <= 4096 || block < reach || blocks - block <= reach ||
           block + reach - blocks / 2 < 2 * reach;
}

#endif
