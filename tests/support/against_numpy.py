"""The tests' one comparison with NumPy: `assert_matches_numpy`."""

import builtins
import re

import isobit as ib
import numpy as np
import pytest

from support import assert_same, ordinary, with_plain_nans

# Source text may use these by name: scalar, vectors, matrix, tensor and empty, then matrices of other dtypes.
ARRAYS = {
    "s": ordinary("float64", (), 1),
    "v": ordinary("float64", 7, 2),
    "w": ordinary("float64", 3, 3),
    "m": ordinary("float64", (4, 5), 4),
    "t": ordinary("float64", (2, 3, 4), 5),
    "e": np.zeros((0, 5)),
    "f": ordinary("float32", (4, 5), 6),
    "u": ordinary("uint8", (4, 5), 7),
    "z": ordinary("complex128", (4, 5), 8),
    "b": ordinary("bool", (4, 5), 9),
}


def _run(work, xp, arguments, options):
    """Returns the result of the work, and the copies of the arrays that it was given."""
    copies = []

    def copied(value):
        if not isinstance(value, np.ndarray):
            return value
        copies.append(xp.array(value))
        return copies[-1]

    if callable(work):
        result = work(xp, *map(copied, arguments), **{name: copied(value) for name, value in options.items()})
        return result, copies
    words = re.findall(r"\w+", work)
    scope = {name: copied(array) for name, array in ARRAYS.items() if name in words} | {"np": xp, "host": np}
    *statements, last = work.split("; ")
    exec("; ".join(statements), scope)
    return eval(last, scope), copies


def _compare(got, want, inputs, compare, note):
    if isinstance(want, list | tuple):
        assert (type(got).__name__, len(got)) == (type(want).__name__, len(want)), note
        for pair in zip(got, want, strict=True):
            _compare(*pair, inputs, compare, note)
    elif isinstance(want, np.ndarray | np.generic):
        assert isinstance(got, ib.Array) or np.isscalar(want), note
        compare(got, want, note)
        for ours, theirs in inputs:
            assert ib.shares_memory(got, ours) == np.shares_memory(want, theirs), note
    else:
        assert got == want or (got != got and want != want), note


def assert_matches_numpy(work, /, *arguments, raises=None, match=None, compare=assert_same, **options):
    """Do the work with NumPy and with isobit, each on its own copies of the arrays.

    The results must have the same dtype, shape and bits, or pass `compare`. They must be views of the same
    inputs, and the inputs must end up alike.

    `work` is a function, called as `work(xp, *arguments, **options)` with either module as `xp`. Or it is
    source text: statements joined by "; ", the last of which gives the result. There `np` is either module,
    `host` is always NumPy, and the arrays are `ARRAYS`.

    An error on either side fails the test, unless the test states its type as `raises`. Then both sides must
    raise that, and isobit's message must match the pattern `match`.
    """
    if raises:
        with pytest.raises(raises), np.errstate(all="ignore"):
            _run(work, np, arguments, options)
        with pytest.raises(raises, match=match):
            _run(work, ib, arguments, options)
        return
    with np.errstate(all="ignore"):
        want, theirs = _run(work, np, arguments, options)
    got, ours = _run(work, ib, arguments, options)
    note = f"{getattr(work, '__name__', work)} {[getattr(a, 'dtype', a) for a in arguments]} {[*options]}"
    inputs = list(zip(ours, theirs, strict=True))
    _compare(got, want, inputs, compare, note)
    for pair in inputs:
        assert_same(*pair, note)


def assert_raises(source, error, match):
    """For source text that isobit refuses, whatever NumPy does."""
    with pytest.raises(error, match=match):
        _run(source, ib, (), {})


def call(name):
    """The work of calling a function by its name. isobit must not copy anything to the host for it."""

    def work(xp, *arguments, **options):
        with ib.strict_transfers():
            return getattr(xp, name)(*arguments, **options)

    work.__name__ = name
    return work


def same_with_plain_nans(got, want, note):
    """A `compare` for arithmetic, where NumPy's NaN has the processor's bits, and ours is always np.nan."""
    assert_same(got, with_plain_nans(want), note)


def same_with_any_nans(got, want, note):
    """A `compare` for results that may hold any one of the input's NaNs."""
    assert_same(with_plain_nans(got.get()), with_plain_nans(want), note)


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def refusals(text):
    """Lines of `source  # ErrorType: pattern`, as the parameters (source, error, cause)."""
    cases = [re.fullmatch(r"(.*?)  # (\w+): (.*)", line).groups() for line in lines(text)]
    errors = vars(builtins) | vars(np.exceptions)
    return [pytest.param(source, errors[error], cause, id=source) for source, error, cause in cases]
