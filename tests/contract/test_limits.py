"""Impossible shapes and self-containing lists are refused at once, in every parameter of every function."""

import collections
import contextlib
import functools
import signal
import warnings

import isobit as ib
import numpy as np
import pytest
from support.working_calls import functions, variations, working_arguments

LOOP, LATE_LOOP, DEQUE_LOOP = [], [1], collections.deque()
DEQUE_LOOP += [DEQUE_LOOP, DEQUE_LOOP]
LOOP += [LOOP, LOOP]
LATE_LOOP += [LATE_LOOP, LATE_LOOP]
DOUBLED = functools.reduce(lambda nest, _: [nest, nest], range(63), 1)

REFUSALS = (TypeError, ValueError, IndexError, OverflowError, MemoryError)
# As in NumPy, one raises AttributeError, and the other makes as many objects as it is asked for.
LEFT_OUT = {"from_dlpack", "rng.spawn"}
DATA = {"a", "b", "x", "obj", "q", "indices", "bins", "shift", "p", "arrays", "key", "value", "seed"}
SHAPES = {"shape", "new_shape", "size", "reps", "dimensions", "dims", "window_shape"}


class Hang(BaseException):
    pass


@contextlib.contextmanager
def at_once(what):
    """The limit is in processor time, which a busy machine does not stretch. It leaves room to compile."""

    def give_up(*_):
        raise Hang(what)

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 5)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def accepting(value, parameters=None):
    """The calls that return. One that ends otherwise than by a refusal fails the test."""
    names = set()
    for name, function in functions().items():
        for parameter, call in variations(function, value):
            if name not in LEFT_OUT and (parameters is None or parameter in parameters):
                with at_once(f"{name}({parameter})"), contextlib.suppress(*REFUSALS):
                    call()
                    names.add((name, parameter))
    return names


@pytest.fixture(autouse=True)
def _on_the_cpu():
    with ib.default_device("cpu"):
        yield


def test_nearly_every_function_is_reached():
    unreached = [name for name, function in functions().items() if working_arguments(function) is None]
    assert len(functions()) > 300
    assert len(unreached) < 10, unreached


@pytest.mark.parametrize(
    "nest", [LOOP, LATE_LOOP, (LOOP, LOOP), DEQUE_LOOP], ids=["first", "later", "inside", "deque"]
)
def test_a_list_that_holds_itself_is_no_data_and_no_shape(nest):
    assert not {(name, parameter) for name, parameter in accepting(nest) if parameter in DATA | SHAPES}


def test_a_nest_of_too_many_elements_is_refused():
    assert not accepting(DOUBLED, {"a", "x", "obj", "q", "indices", "bins", "kth", "p", "repeats", "arrays"})


@pytest.mark.parametrize(
    "shape",
    [(2**40, 2**40), (2**32, 2**32), (2**64,), (1,) * 65, range(1, 2**62)],
    ids=lambda shape: str(shape)[:30],
)
def test_an_impossible_shape_is_refused(shape):
    assert not accepting(shape, SHAPES)


@pytest.mark.parametrize("number", [2**62, 2**63 - 1, 2**64, (2**62, 2**62)], ids=str)
def test_a_huge_count_never_hangs(number):
    assert not {name for name, parameter in accepting(number) if parameter in SHAPES - {"shape"}}


@pytest.mark.slow
def test_no_function_adds_a_65th_axis():
    most = ib.ones((1,) * 62 + (2, 2))
    assert {("sum", "a"), ("sort", "a"), ("x[key] = value", "value")} <= accepting(most)
    for grow in (
        lambda: most[None],
        lambda: most[ib.zeros((1, 1), int)],
        lambda: ib.stack([most, most]),
        lambda: ib.asarray([most]),
        lambda: ib.expand_dims(most, 0),
        lambda: ib.sliding_window_view(most, 1, 0),
        lambda: ib.tensordot(most, most, 0),
        lambda: ib.add.outer(most, most),
    ):
        with pytest.raises((ValueError, IndexError), match="64"):
            grow()


def test_results_too_big_to_address_are_refused():
    column = ib.broadcast_to(ib.asarray(1, np.uint8), (2**32, 1))
    half = ib.broadcast_to(ib.asarray(1, np.uint8), 2**62)
    for overflow in (
        lambda: column + column.T,
        lambda: column @ column.T,
        lambda: ib.fuse(lambda a, b: (a + b).sum())(column, column.T),
        lambda: ib.kron(column, column),
        lambda: ib.broadcast_arrays(column, column.T),
        lambda: ib.broadcast_shapes(column.shape, column.T.shape),
        lambda: ib.concatenate([half] * 4),
        lambda: ib.repeat(ib.ones(4), [2**62] * 4),
        lambda: ib.repeat(half, 4),
        lambda: ib.pad(half, 2**62 + 2**61),
        lambda: ib.eye(2**32),
        lambda: half.astype(np.float32),
        lambda: ib.argsort(half),
    ):
        with at_once(overflow.__code__.co_firstlineno), pytest.raises(ValueError, match=r"too big|exceeded"):
            overflow()
