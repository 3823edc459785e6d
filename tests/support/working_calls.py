"""Finds a call that works for each public function, by trying a few small arguments."""

import contextlib
import inspect
import itertools
import warnings
from functools import partial

import isobit as ib
import numpy as np

# These take no data, change the settings of the process, or open files.
LEFT_OUT = {"set_printoptions", "printoptions", "seterr", "errstate", "free_cached_memory", "fuse", "seed"}
LEFT_OUT |= {"save", "savez", "savez_compressed", "savetxt", "load", "loadtxt", "genfromtxt", "fromfile"}


def _members(owner, prefix):
    for name in getattr(owner, "__all__", dir(owner)):
        function = getattr(owner, name, None)
        if not name.startswith("_") and name not in LEFT_OUT and inspect.isroutine(function):
            yield prefix + name, function


def functions():
    """The public functions by name, without those re-exported from NumPy. One ufunc stands for all."""
    owners = {"": ib, "rng.": ib.random.default_rng(1), "x.": ib.ones((2, 2)), "add.": ib.add}
    owners |= {
        f"{name}.": getattr(ib, name)
        for name in ("astro", "fft", "image", "linalg", "random", "special", "stats")
    }
    owners["stride_tricks."] = ib.lib.stride_tricks
    found = dict(itertools.chain(*(_members(owner, prefix) for prefix, owner in owners.items())))
    found |= {
        "einsum": lambda a, b, out=None, dtype=None: ib.einsum("ij,jk", a, b, out=out, dtype=dtype),
        "image.histogram": lambda input, max, bins, labels=None, index=None: ib.image.histogram(
            input, 0, max, bins, labels, index
        ),
        "apply_along_axis": lambda axis, arr: ib.apply_along_axis(ib.sum, axis, arr),
        "apply_over_axes": lambda a, axes: ib.apply_over_axes(ib.sum, a, axes),
        "piecewise": lambda x, condition, piece: ib.piecewise(x, [condition], [piece]),
        "mask_indices": lambda n, k=0: ib.mask_indices(n, ib.triu, k),
        "frombuffer": lambda count=-1, offset=0: ib.frombuffer(bytes(32), float, count, offset),
        "fromstring": lambda count=-1: ib.fromstring("1 2", float, count, sep=" "),
        "unpackbits": lambda axis=None, count=None: ib.unpackbits(ib.ones(2, "u1"), axis, count),
        "add": lambda a, b, out=None, where=True: ib.add(a, b, out=out, where=where),
        "x[key]": lambda key: ib.ones((2, 2))[key],
        "x[key] = value": lambda key, value: ib.ones((2, 2)).__setitem__(key, value),
        "x.flat[key]": lambda key: ib.ones((2, 2)).flat[key],
    }
    return {name: f for name, f in found.items() if not (f.__module__ or "").startswith(("numpy", "typing"))}


def _candidates():
    square, pair = ib.asarray([[1.0, 2], [4, 3]]), ib.asarray([0, 1])
    return [
        square,
        pair,
        1,
        (2, 2),
        [square, square],
        np.float32,
        0.5,
        ib.ones(3),
        ib.ones((2, 2, 2)),
        (pair, pair),
        ib.asarray([[2, 1], [1, 1]]),
        ib.asarray(np.random.default_rng(0).uniform(0, 500, (30, 2))),
        "cpu",
    ]


def call(function, arguments):
    """`arguments` has a value for each of some parameters."""
    by_name = {p.name: x for p, x in arguments.items() if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)}
    if any(p.kind == p.VAR_POSITIONAL for p in arguments):
        by_name = {p.name: x for p, x in arguments.items() if p.kind == p.KEYWORD_ONLY}
    return function(*(x for p, x in arguments.items() if p.name not in by_name), **by_name)


def parameters(function):
    try:
        signature = inspect.signature(function)
    except ValueError:
        signature = inspect.signature(lambda *arguments: None)
    return [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]


def working_arguments(function):
    """None if no choice works."""
    takes_window = "footprint" in {p.name for p in parameters(function)}  # and needs that or its size
    needed = [
        p
        for p in parameters(function)
        if p.default is p.empty or (takes_window and p.name in ("image", "size"))
    ]
    for choice in itertools.islice(itertools.product(_candidates(), repeat=len(needed)), 1000):
        arguments = dict(zip(needed, choice, strict=True))
        with (
            contextlib.suppress(TypeError, ValueError, IndexError, AttributeError),
            warnings.catch_warnings(action="ignore"),
        ):
            call(function, {p: x.copy() if isinstance(x, ib.Array) else x for p, x in arguments.items()})
            return arguments
    return None


def variations(function, value):
    """Yield each parameter's name, and a call that would work but has `value` there."""
    arguments = working_arguments(function) or {p: 1 for p in parameters(function) if p.default is p.empty}
    for parameter in parameters(function):
        yield parameter.name, partial(call, function, arguments | {parameter: value})
