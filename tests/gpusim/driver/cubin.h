/* Reads what the simulator needs from a cubin, which is an ELF file. */
#ifndef GPUSIM_CUBIN_H
#define GPUSIM_CUBIN_H

#include <stdbool.h>

bool is_cubin(const void *image);

/* Returns the PTX that -lineinfo embeds, for the caller to free, or NULL if there is none. */
char *cubin_ptx(const void *image);

/* What ptxas gave one thread of a kernel; 0 if the cubin does not say. */
int cubin_registers(const void *image, const char *kernel);
int cubin_local_bytes(const void *image, const char *kernel);

#endif
