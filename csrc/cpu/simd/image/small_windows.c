/* The loops of math/image/small_windows.h. Each turns its tile into keys once, a few rows ahead of their use.
 */

/* The default register allocator spills each key that the networks load. Before version 12, this pragma would
 * also drop the command line's options. */
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("ira-algorithm=priority")
#endif

#include "math/image/small_windows.h"

#include "cpu/simd/stencil_loops.h"

#define PIXEL_BITS 8
#include "cpu/simd/image/small_windows_template.h"
#define PIXEL_BITS 16
#include "cpu/simd/image/small_windows_template.h"
#define PIXEL_BITS 32
#include "cpu/simd/image/small_windows_template.h"
#define PIXEL_BITS 64
#include "cpu/simd/image/small_windows_template.h"
