#include "core/fp_mode.h"

#if defined(__x86_64__)
/* MXCSR, and above it the control word of the x87 unit, which long doubles and some of OpenBLAS use. Both
 * mask every exception and round to nearest, with no FTZ or DAZ and with full precision. */
#define DEFAULT_MODE 0x037f00001f80u
#define STATUS_FLAGS 0x3fu

static ib_fp_mode read_mode(void) {
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87) : : "memory");
    return (ib_fp_mode)x87 << 32 | sse;
}

/* An x87 flag that is set would trap as soon as it is unmasked, so those are cleared. */
static void write_mode(ib_fp_mode mode) {
    const uint32_t sse = (uint32_t)mode;
    const uint16_t x87 = (uint16_t)(mode >> 32);
    __asm__ volatile("ldmxcsr %0; fnclex; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}
#elif defined(__aarch64__)
#define DEFAULT_MODE 0u /* FPCR */
#define STATUS_FLAGS 0u

static ib_fp_mode read_mode(void) {
    ib_fp_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
}

static void write_mode(ib_fp_mode mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
/* Standard C can name only the rounding direction. */
#include <fenv.h>
#define DEFAULT_MODE ((ib_fp_mode)FE_TONEAREST)
#define STATUS_FLAGS 0u

static ib_fp_mode read_mode(void) { return (ib_fp_mode)fegetround(); }
static void write_mode(ib_fp_mode mode) { fesetround((int)mode); }
#endif

__attribute__((noinline)) ib_fp_mode ib_fp_mode_enter(void) {
    const ib_fp_mode saved = read_mode();
    if ((saved & ~(ib_fp_mode)STATUS_FLAGS) != DEFAULT_MODE) write_mode(DEFAULT_MODE);
    return saved;
}

__attribute__((noinline)) void ib_fp_mode_leave(ib_fp_mode saved) {
    if ((saved & ~(ib_fp_mode)STATUS_FLAGS) != DEFAULT_MODE) write_mode(saved);
}
