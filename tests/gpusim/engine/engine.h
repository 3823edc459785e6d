/* Runs a kernel, one warp at a time and one instruction for all its lanes. */
#ifndef GPUSIM_ENGINE_H
#define GPUSIM_ENGINE_H

#include "driver/driver.h"
#include "ptx/program.h"

#include <setjmp.h>

typedef struct {
    const Program *program;
    const Function *kernel;
    int device;
    uint32_t grid[3], block[3], dynamic_shared;
    uint8_t *parameters;
} Launch;

/* Expects the default floating-point mode. Stops at the first violation, which becomes a sticky fault. */
void run_launch(const Launch *);

/* What kernels cost beside their global accesses. docs/internals/simulator.md defines each. */
typedef struct {
    uint64_t issued, float64_issued, span, long_divisions, local_bytes;
} Effort;

extern Effort effort;

/* The rest is for the engine's own files. */

typedef enum { READY, AWAITS_WARP, AWAITS_BLOCK } GroupState;

/* Lanes of a warp that stand at one instruction. */
typedef struct {
    uint32_t pc, lanes;
    GroupState state;
} Group;

typedef struct {
    Lanes *registers;
    uint8_t *local;          /* a frame for each lane */
    uint32_t *local_written; /* a bit for each byte, as [offset / 32][lane] */
    uint32_t index, alive;
    uint64_t issued; /* PTX instructions, since it started */
    Group groups[WARP_SIZE];
    int group_count;
    uint64_t all_met, met[WARP_SIZE][WARP_SIZE]; /* when lanes last synchronised with each other */
} Warp;

typedef struct {
    const Launch *launch;
    uint32_t index[3];
    uint8_t *shared;
    uint64_t longest_warp; /* of the launch so far */
    jmp_buf stopped;
} Block;

extern Block block;

static inline Lanes *operand(const Warp *warp, Slot slot) {
    return (slot < 0 ? constants : warp->registers) + (slot < 0 ? ~slot : slot);
}

static inline int first_lane(uint32_t lanes) { return __builtin_ctz(lanes); }

#define FOR_EACH_LANE(lane, lanes)                                                                           \
    for (uint32_t rest = (lanes), lane; rest && (lane = (uint32_t)first_lane(rest), 1); rest &= rest - 1)

/* execute.c */
_Noreturn void stop(const Warp *, const Instruction *, int lane, CUresult, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
void write_lanes(Lanes *restrict to, const Lanes *restrict from, uint32_t lanes, int size);

/* warp.c: runs until every lane has exited or waits at a barrier. Returns the instructions issued. */
uint64_t run_warp(Warp *, uint64_t budget);

/* access.c */
void run_load(Warp *, const Instruction *, uint32_t lanes);
void run_store(Warp *, const Instruction *, uint32_t lanes);
void run_atomic(Warp *, const Instruction *, uint32_t lanes);
void pass_argument(Warp *, const Instruction *, uint32_t lanes);

/* collectives.c */
uint32_t awaited_lanes(const Warp *, const Instruction *, uint32_t lanes);
void run_collective(Warp *, const Instruction *, uint32_t lanes);
uint64_t merged(Merge, Type, uint64_t old, uint64_t value, uint64_t replacement);

/* races.c */
void races_begin_launch(size_t shared_bytes);
void races_begin_block(void);
void races_barrier(void);
void races_warp_sync(Warp *, uint32_t lanes);

/* Records accesses to shared memory, and stops at a race or a read of bytes that nothing wrote. */
void touch_shared(const Warp *, const Instruction *, uint32_t lanes, const uint64_t *offsets, size_t base);

#endif
