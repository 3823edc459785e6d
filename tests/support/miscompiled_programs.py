"""Integer programs for which ptxas has been seen to make wrong machine code."""

import functools

import isobit as ib
import numpy as np

from support import all_pairs, specials

# Each takes a namespace and three arrays.
PROGRAMS = {
    "widened negative": ("int16", lambda xp, a, b, c: (-a).astype("int32")),
    "widened absolute": ("int16", lambda xp, a, b, c: abs(a).astype("float32")),
    "compared absolute": ("int16", lambda xp, a, b, c: abs(a) > b),
    "equal negative": ("uint16", lambda xp, a, b, c: -a == b),
    "largest absolute": ("int16", lambda xp, a, b, c: abs(a).max()),
    "sum of negatives": ("int16", lambda xp, a, b, c: (-a).sum()),
    "largest of three": ("int32", lambda xp, a, b, c: xp.maximum(xp.maximum(-a, b), c)),
    "smallest of three": ("int32", lambda xp, a, b, c: xp.minimum(xp.minimum(a, -b), c)),
    "unspoken negative": ("int32", lambda xp, a, b, c: xp.maximum(xp.maximum(a - (a + b), a), c)),
    "narrowed negative": (
        "int64",
        lambda xp, a, b, c: xp.maximum(
            xp.maximum((-a).astype("int32"), b.astype("int32")), c.astype("int32")
        ),
    ),
}


def operands(dtype):
    a, b = all_pairs(specials(dtype), specials(dtype))
    return a, b, np.roll(a, 40)


@ib.unchecked_integers()
def fused(name):
    dtype, program = PROGRAMS[name]
    return ib.fuse(lambda a, b, c: program(ib, a, b, c))(*map(ib.asarray, operands(dtype)))


def checked():
    """Every integer op with its check, on a negation."""

    def every_op(a, b):
        names = "add subtract multiply gcd lcm power floor_divide remainder fmod".split()  # noqa: SIM905
        results = [getattr(ib, name)(*pair) for name in names for pair in ((-a, b), (-b, -a))]
        results += [-a, abs(-a), ib.square(-a), ib.reciprocal(-a), (-a).astype("int8").astype(a.dtype)]
        return functools.reduce(ib.bitwise_xor, results)

    for dtype in "int16", "int32":
        ib.fuse(every_op)(ib.full(1, -2, dtype), ib.full(1, 3, dtype))
