"""`interp`: the checks around the task of csrc/math/order/interp.h."""

import math
from typing import cast

import numpy as np

from .. import _core
from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import host_number, require_real
from .._arrays.joining import concatenate
from .._core import Array
from .._sorting.sorts import dense, order_by, picked
from .._tracing.wide_integers import is_wide, require_exact
from .._typing import Operand

_FLOAT, _COMPLEX, _FLAG = map(np.dtype, (np.float64, np.complex128, np.int32))


def _one_period(xp: Array, fp: Array, period: float) -> tuple[Array, Array]:
    """The points within one period, in order, and one more from the period on each side."""
    xp = xp % period
    order = order_by("interp", [xp])
    xp, fp = picked(xp, order), picked(fp, order)
    return concatenate([xp[-1:] - period, xp, xp[:1] + period]), concatenate([fp[-1:], fp, fp[:1]])


def _coordinates(x: Array) -> tuple[Array, int]:
    """`x` in the dtype in which it is compared and subtracted, and that dtype's name in C."""
    if x.dtype is _FLOAT or not is_wide(x.dtype):
        return dense(x, _FLOAT), _core.IB_FLOAT_COORDINATES
    return dense(x), _core.IB_SIGNED_COORDINATES if x.dtype.kind == "i" else _core.IB_UNSIGNED_COORDINATES


def _fill(out: Array, x: Array, xp: Array, fp: Array, left: Array | None, right: Array | None) -> bool:
    """Returns whether `xp` is in ascending order, without which `out` means nothing."""
    (x, x_kind), (xp, xp_kind) = _coordinates(x), _coordinates(xp)
    is_out_of_order = _core.full("interp", (), 0, _FLAG, "C", x.device)
    count, points = x.size, xp.size
    _core.run_task(
        "interp",
        count if count > points else points,
        *(x, xp, dense(fp, out.dtype), left, right, out, is_out_of_order),
        *(count, points, x_kind, xp_kind, out.itemsize // 8),
        cost=16,
    )
    return not is_out_of_order._item()


def _bound(value: Operand, fp: Array, argument: str) -> Array:
    bound = array_on(fp.device, value, "interp", argument)
    if bound.ndim:
        raise TypeError(f"interp: argument '{argument}' must be a scalar, but has shape {bound.shape}")
    if fp.dtype.kind == "c":
        return dense(bound, _COMPLEX)
    return dense(require_real(bound, "interp", argument), _FLOAT)


def interp(
    x: Operand,
    xp: Array,
    fp: Array,
    left: Operand | None = None,
    right: Operand | None = None,
    period: float | None = None,
) -> Array:
    """Interpolate linearly between the points (`xp`, `fp`) at each `x`, as float64 or complex128.

    Below the least `xp` the result is `left`, and above the greatest `right`: by default, `fp` at that end.
    With a `period`, `x` and `xp` are angles, in any order.

    Unlike in NumPy, `xp` may also fall throughout, and one that is not monotonic or holds NaN is a
    ValueError.
    """
    if not _core.on_one_device([x, xp, fp]):
        x, xp, fp = as_arrays("interp", {"x": x, "xp": xp, "fp": fp})
    below = None if left is None else _bound(left, fp, "left")
    above = None if right is None else _bound(right, fp, "right")
    if xp.ndim != 1 or fp.shape != xp.shape:
        raise ValueError(f"interp: xp and fp must be 1-D and of one length, not {xp.shape} and {fp.shape}")
    x, xp = require_real(cast(Array, x), "interp", "x"), require_real(xp, "interp", "xp")
    result = _core.allocate(x.shape, _COMPLEX if fp.dtype.kind == "c" else _FLOAT, x.device)
    if period is not None and (period := math.fabs(host_number(period, "interp", "period"))) == 0:
        raise ValueError("interp: period must be a non-zero value")
    if not xp.size:
        raise ValueError("interp: the array of sample points is empty")
    if period is not None:
        x, xp = (require_exact(a, _FLOAT, "interp").astype(_FLOAT, copy=False) for a in (x, xp))
        x, below, above = x % period, None, None
        xp, fp = _one_period(xp, fp, period)
    if _fill(result, x, xp, fp, below, above) or _fill(result, x, xp[::-1], fp[::-1], below, above):
        return result
    raise ValueError(
        "interp: xp must rise throughout or fall throughout, with no NaN. Leave out any NaN, and "
        "sort the points first: order = xp.argsort(), then xp[order] and fp[order]"
    )
