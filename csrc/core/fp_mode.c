#include "core/fp_mode.h"

#if defined(__x86_64__)
#define DEFAULT_MODE 0x1f80u /* MXCSR: every exception masked, round to nearest, no FTZ or DAZ */
#define STATUS_FLAGS 0x3fu

static ib_fp_mode read_mode(void) {
    uint32_t mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory");
    return mode;
}

static void write_mode(ib_fp_mode mode) {
    const uint32_t word = (uint32_t)mode;
    __asm__ volatile("ldmxcsr %0" : : "m"(word) : "memory");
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
