/* The loops of math/image/small_windows.h. Each turns its tile into keys once, a few rows ahead of their use.
 */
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
