/* The C constants that Python needs, so that it copies none by hand. */
#include "python/arrays.h"

#include "core/primitives/reduce.h"
#include "core/primitives/statistics.h"
#include "cuda/cuda.h"
#include "math/image/boundary.h"
#include "math/linalg/small_systems.h"
#include "math/order/interp.h"
#include "math/image/resampling/maps.h"
#include "math/scan_order.h"

int ib_py_constants_init(PyObject *module) {
#define CONSTANT(name)                                                                                       \
    { #name, name }
    static const struct {
        const char *name;
        long value;
    } constants[] = {
        CONSTANT(IB_MAX_AXES),
        CONSTANT(IB_MANY_WRITES),
        CONSTANT(IB_SHORT_ROW),
        CONSTANT(IB_LONG_SUM),
        CONSTANT(IB_MAX_KEYS),
        CONSTANT(IB_SMALL_GATHER),
        CONSTANT(IB_LOOK_ONLY),
        CONSTANT(IB_COMPILE_LATER),
        CONSTANT(IB_COMPILE_NOW),
        CONSTANT(IB_TOTAL),
        CONSTANT(IB_MEAN),
        CONSTANT(IB_VARIANCE),
        CONSTANT(IB_DD_PLANES),
        CONSTANT(IB_LIMBS),
        CONSTANT(IB_SCAN_BLOCK),
        CONSTANT(IB_FLOAT_COORDINATES),
        CONSTANT(IB_SIGNED_COORDINATES),
        CONSTANT(IB_UNSIGNED_COORDINATES),
        CONSTANT(IB_MEDIAN),
        CONSTANT(IB_AT_RANK),
        CONSTANT(IB_AFTER_RANK),
        CONSTANT(IB_LOW_BOUND),
        CONSTANT(IB_HIGH_BOUND),
        CONSTANT(IB_KEPT_COUNT),
        CONSTANT(IB_KEPT_SUM),
        CONSTANT(IB_KEPT_MEAN),
        CONSTANT(IB_KEPT_MEDIAN),
        CONSTANT(IB_KEPT_STD),
        CONSTANT(IB_KEPT_ERROR),
        CONSTANT(IB_STATISTIC_COUNT),
        CONSTANT(IB_MAX_SORTED_LINE),
        CONSTANT(IB_FEW_BELOW),
        CONSTANT(IB_FEW_ABOVE),
        CONSTANT(IB_MANY_BELOW),
        CONSTANT(IB_MANY_ABOVE),
        CONSTANT(IB_LEAN),
        CONSTANT(IB_LIMIT_COUNT),
        CONSTANT(IB_BOUNDARY_CONSTANT),
        CONSTANT(IB_BOUNDARY_NEAREST),
        CONSTANT(IB_BOUNDARY_REFLECT),
        CONSTANT(IB_BOUNDARY_MIRROR),
        CONSTANT(IB_BOUNDARY_WRAP),
        CONSTANT(IB_BEYOND_EXTEND),
        CONSTANT(IB_BEYOND_CUT),
        CONSTANT(IB_BEYOND_RIM),
        CONSTANT(IB_BEYOND_CYCLE),
        CONSTANT(IB_MAP_AFFINE),
        CONSTANT(IB_MAP_FLOAT32),
        CONSTANT(IB_MAP_FLOAT64),
        CONSTANT(IB_MAP_GRID),
        CONSTANT(IB_MAX_MAPPED_AXES),
        CONSTANT(IB_FARTHEST_BITS),
        CONSTANT(IB_SMALL_MATRIX),
    };
    for (size_t k = 0; k < sizeof constants / sizeof *constants; k++)
        if (PyModule_AddIntConstant(module, constants[k].name, constants[k].value) < 0) return -1;
    return 0;
}
