"""Each family of ops, on awkward layouts, dtypes, data and sizes."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

USUAL = 2**22
DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128"


class Case(NamedTuple):
    op: str
    layout: str = "square"
    dtype: str = "float32"
    data: str = "noise"
    size: int = USUAL


def _written(x: Any, write: Callable[[Any], Any]) -> Any:
    write(x)
    return x


# Each takes a namespace, an array, and as many int64 indices into its first axis as that is long.
ANY_AXES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "copy": lambda xp, x, i: x.copy(),
    "astype": lambda xp, x, i: x.astype("complex128" if x.dtype.kind == "c" else "float64"),
    "add": lambda xp, x, i: x + x,
    "add a row": lambda xp, x, i: x + x[:1],
    "add a column": lambda xp, x, i: x + x[..., :1],
    "multiply by 3": lambda xp, x, i: x * 3,
    "divide": lambda xp, x, i: x / x[::-1],
    "floor_divide": lambda xp, x, i: x // 7,
    "power": lambda xp, x, i: abs(x) ** 1.7,
    "abs": lambda xp, x, i: abs(x),
    "sqrt": lambda xp, x, i: xp.sqrt(x),
    "exp": lambda xp, x, i: xp.exp(x),
    "log": lambda xp, x, i: xp.log(x),
    "sin": lambda xp, x, i: xp.sin(x),
    "compare": lambda xp, x, i: x > 0,
    "where": lambda xp, x, i: xp.where(x > 0, x, 0),
    "clip": lambda xp, x, i: xp.clip(x, 0, 1),
    "mask": lambda xp, x, i: x[x > 0],
    "nonzero": lambda xp, x, i: xp.nonzero(x > 0)[-1],
    "take": lambda xp, x, i: x[i],
    "assign by index": lambda xp, x, i: _written(x.copy(), lambda y: y.__setitem__(i, x)),
    "add.at": lambda xp, x, i: _written(x.copy(), lambda y: xp.add.at(y, i, x)),
    "concatenate": lambda xp, x, i: xp.concatenate([x, x], -1),
    "pad": lambda xp, x, i: xp.pad(x, 1),
    "roll": lambda xp, x, i: xp.roll(x, 1, -1),
    "repeat": lambda xp, x, i: xp.repeat(x, 2, -1),
    "diff": lambda xp, x, i: xp.diff(x),
    "vdot": lambda xp, x, i: xp.vdot(x, x),
    "matrix times vector": lambda xp, x, i: x @ x[0] if x.ndim == 2 else x @ x,
    "unique": lambda xp, x, i: xp.unique(x),
    "histogram": lambda xp, x, i: xp.histogram(x.real, 64, (-4, 4))[0],
    "searchsorted": lambda xp, x, i: xp.searchsorted(xp.linspace(-4, 4, 100, dtype="float32"), x),
}
ALONG_AXES = [
    "sum",
    "mean",
    "std",
    "nanmean",
    "max",
    "argmax",
    "any",
    "prod",
    "cumsum",
    "sort",
    "argsort",
    "median",
    "partition",
]


def _along(name: str, axis: int | None) -> Callable[[Any, Any, Any], Any]:
    if name == "partition":
        return lambda xp, x, i: xp.partition(x, 1, axis).take(1, axis)
    options = {"kind": "stable"} if name == "argsort" else {}
    return lambda xp, x, i: getattr(xp, name)(x, axis=axis, **options)


OPS = ANY_AXES | {f"{name}, axis {axis}": _along(name, axis) for name in ALONG_AXES for axis in (None, 0, -1)}


def _square(flat: Any) -> Any:
    side = math.isqrt(flat.size)
    return flat[: side * side].reshape(side, side)


# Each views a flat array. Those in TWICE get one of twice the size.
LAYOUTS: dict[str, Callable[[Any, Any], Any]] = {
    "flat": lambda xp, flat: flat,
    "square": lambda xp, flat: _square(flat),
    "transposed": lambda xp, flat: _square(flat).T,
    "strided": lambda xp, flat: _square(flat[::2]),
    "reversed": lambda xp, flat: _square(flat)[:, ::-1],
    "broadcast": lambda xp, flat: xp.broadcast_to(_square(flat)[0], _square(flat).shape),
    "rows of 3": lambda xp, flat: flat[: flat.size // 3 * 3].reshape(-1, 3),
    "3 of each 6": lambda xp, flat: flat[: flat.size // 6 * 6].reshape(-1, 6)[:, :3],
    "rows of 40": lambda xp, flat: flat[: flat.size // 40 * 40].reshape(-1, 40),
    "3 rows": lambda xp, flat: flat[: flat.size // 3 * 3].reshape(3, -1),
}
TWICE = {"strided", "3 of each 6"}


def _spread(noise: Any, dtype: np.dtype[Any], low: int, high: int) -> Any:
    return np.ldexp(noise / 8, np.random.default_rng(1).integers(low, high, noise.size))


DATA: dict[str, Callable[[Any, np.dtype[Any]], Any]] = {
    "noise": lambda noise, dtype: noise,
    "sorted": lambda noise, dtype: np.sort(noise),
    "constant": lambda noise, dtype: np.full_like(noise, 0.3),
    "all NaN": lambda noise, dtype: np.full_like(noise, np.nan),
    "subnormal": lambda noise, dtype: noise * float(np.finfo(dtype).tiny) / 8,
    "every exponent": lambda noise, dtype: _spread(
        noise, dtype, np.finfo(dtype).minexp, np.finfo(dtype).maxexp
    ),
}


@cache
def _noise() -> Any:
    return np.random.default_rng(0).standard_normal(2 * USUAL)


def flat_values(case: Case) -> Any:
    dtype, size = np.dtype(case.dtype), case.size * (2 if case.layout in TWICE else 1)
    if size > 2 * USUAL:  # these are float32 noise
        return np.random.default_rng(0).standard_normal(size, dtype)
    values = DATA[case.data](_noise()[:size], dtype)
    if dtype.kind == "c":
        values = values + 1j * values[::-1]
    elif dtype.kind != "f":
        values = values > 0 if dtype.kind == "b" else (values * 20).astype(np.int64) % 100
    return values.astype(dtype)


def on_flat_arrays(op: str) -> bool:
    return not op.endswith(("axis 0", "axis -1"))


def _each_op(layout: str = "square", **changes: Any) -> Iterator[Case]:
    return (Case(op, layout, **changes) for op in OPS if layout != "flat" or on_flat_arrays(op))


def groups() -> dict[str, list[Case]]:
    """Each varies one thing."""
    return {
        "layouts": [case for layout in LAYOUTS for case in _each_op(layout)],
        "dtypes": [
            case
            for dtype in DTYPES.split()
            if dtype != "float32"
            for case in _each_op(dtype=dtype)
            if not (case.op.startswith("median") and "complex" in dtype)
        ],
        "data": [
            case
            for data in list(DATA)[1:]
            for dtype in ("float32", "float64")
            for case in _each_op(data=data, dtype=dtype)
        ],
        "small": [case for size in (10, 1000, 30_000, 300_000) for case in _each_op(size=size)],
        "large": list(_each_op("flat", size=2**28)),
    }
