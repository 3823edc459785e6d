"""Grows a random chain of steps, and checks each against the model as it is added."""

import math
import random

import isobit as ib
import numpy as np
from support import DATA, DTYPES, FLOATS, assert_same, with_plain_nans

from . import model, replay
from .steps import STEPS, UnsuitedError

KINDS = [*DATA, "near one", "near one", "special", "sorted", "sparse", "bits", *["ordinary", "sprinkled"] * 3]
MOST_ELEMENTS = 1 << 22


def _assert_near(got, want):
    value, error = want
    assert (got.dtype, got.shape) == (value.dtype, value.shape), f"{got.dtype}{got.shape} is the wrong type"
    good = (got == value) | (np.isnan(got) & np.isnan(value))
    if np.any(error):
        good |= np.asarray(error) == np.inf
        good |= abs(got.astype(np.clongdouble) - value) <= error
        if got.dtype.kind == "c":  # by norm, one part that is out of range hides the other
            good |= ~np.isfinite(value) | (abs(value) > np.finfo(got.dtype).max / 2)
    wrong = np.flatnonzero(~good)[:3]
    assert not len(wrong), f"at {wrong}: got {got.flat[wrong]}, not {value.flat[wrong]}"


def _assert_agrees(got, want):
    if isinstance(want, model.Near):
        _assert_near(got, want)
    else:
        assert_same(with_plain_nans(got), with_plain_nans(want), "unlike NumPy")


def _mirror(x):
    """A host copy in the same layout, so that the same reshapes of it are views."""
    reaches = [(n - 1) * stride for n, stride in zip(x.shape, x.strides, strict=True) if x.size]
    memory = np.zeros(sum(map(abs, reaches)) + x.itemsize, np.uint8)
    host = np.ndarray(x.shape, x.dtype, memory, -sum(min(reach, 0) for reach in reaches), x.strides)
    host[...] = x.get()
    host.flags.writeable = x.flags.writeable
    return host


class Chain(random.Random):
    """A step draws its choices from this, and asks it for operands, which are the names of arrays."""

    def __init__(self, seed, most_bytes):
        super().__init__(seed)
        self.steps, self.arrays, self.ours = [], {}, replay.new_scope()
        self.bytes = int(most_bytes ** min(self.uniform(0.3, 1.15), 1))

    def chance(self, probability):
        return self.random() < probability

    def extent(self, most):
        """A length up to `most`, and likely next to one at which a vector, a tile or a block ends."""
        if self.chance(0.01):
            return 0
        length = max(most, 1) ** self.random()
        if self.chance(0.5):
            length = 2 ** int(math.log2(length)) + self.choice([-1, 0, 1])
        return max(min(round(length), most), 1)

    def shape(self, size):
        extents = []
        for _ in range(self.choice([0, 0, 1, 1, 1, 2, 2, 3, 5])):
            extents.append(self.extent(min(size, self.choice([9, 70, size]))))
            size //= max(extents[-1], 1)
        extents.append(
            size if self.chance(0.5) else max(2 ** (size.bit_length() - 1) + self.randint(-1, 1), 1)
        )
        return () if self.chance(0.02) else tuple(self.sample(extents, len(extents)))

    def dtype(self, kinds="biufc"):
        return self.choice([name for name in DTYPES + FLOATS[1:] * 3 if np.dtype(name).kind in kinds])

    def new(self, shape, dtype, kind=None):
        """A new array in a random layout."""
        order, cuts = list(range(len(shape))), [(0, 1)] * len(shape)
        if self.chance(0.4):
            self.shuffle(order)
        if self.chance(0.5) and kind != "sorted":
            cuts = [(self.choice([0, 0, 1, 3]) * (n > 5), self.choice([1, 1, 1, -1, 2])) for n in shape]
        whole = tuple(cuts[a][0] + shape[a] * abs(cuts[a][1]) for a in order)
        if math.prod(whole) > MOST_ELEMENTS:
            raise UnsuitedError
        source = f"new({str(dtype)!r}, {whole}, {kind or self.choice(KINDS)!r}, {self.getrandbits(20)})"
        if order != sorted(order):
            source += f".transpose({np.argsort(order).tolist()})"
        if set(cuts) - {(0, 1)}:
            keys = (f"{skip}::{step}" if step > 0 else f"{-1 - skip}::-1" for skip, step in cuts)
            source += f"[{', '.join(keys)}]"
        return self.add(source)

    def pick(self, kinds="biufc", ndim=0, writeable=False):
        """An array that suits, and more likely a recent one."""
        names = [
            name
            for name, x in self.arrays.items()
            if x.dtype.kind in kinds and x.ndim >= ndim and x.size <= MOST_ELEMENTS
            if x.flags.writeable or not writeable
        ]
        if names and self.chance(0.85):
            weights = [(k + 1) * math.log(2 + self.arrays[name].size) ** 2 for k, name in enumerate(names)]
            name = self.choices(names, weights)[0]
        else:
            dtype = self.dtype(kinds)
            shape = self.shape(max(self.bytes // np.dtype(dtype).itemsize, 1))
            name = self.new((3,) * (ndim - len(shape)) + shape, dtype)
        return name, self.arrays[name]

    def like(self, shape, dtype):
        """An array that broadcasts to a shape: if there is one at hand, it may overlap the other operands."""
        names = [name for name, x in self.arrays.items() if (x.shape, x.dtype) == (shape, dtype)]
        if names and self.chance(0.6):
            return self.choice(names) + ("[::-1]" if shape and self.chance(0.4) else "")
        if self.chance(0.5):
            shape = tuple(self.choice([1, n]) for n in shape[self.randint(0, len(shape)) :])
        return self.new(shape, dtype)

    def add(self, source, writes=False):
        name = None if writes else f"v{len(self.steps)}"
        theirs = {"np": model, "s_": np.s_, "new": replay.values, "assign": model.assign}
        self.steps.append([name, source, None])
        dense = {name: x.copy() for name, x in replay.arrays_of(self.ours).items() if name in source}
        outcome = self.steps[-1][2] = replay.run(name, source, self.ours)
        try:
            want = eval(source, theirs | {"update": model.update} | self.arrays)
        except replay.REFUSALS as error:
            raise (UnsuitedError if ":" in outcome else AssertionError)(f"NumPy: {error}") from None
        assert ":" not in outcome, outcome
        if writes:
            for other, x in self.arrays.items():
                _assert_agrees(self.ours[other].get(), x)
            for other, x in self.arrays.items():
                if x.flags.writeable:
                    x[...] = self.ours[other].get()  # for the bits of each NaN
            return None
        _assert_agrees(self.ours[name].get(), want)
        assert replay.run(name, source, replay.new_scope() | dense) == outcome, "it depends on the layout"
        self._keep(name, want)
        return name

    def _keep(self, name, want):
        got, is_view = self.ours[name], False
        for other, x in self.arrays.items():
            overlaps = isinstance(want, np.ndarray) and np.may_share_memory(want, x)
            assert ib.may_share_memory(got, self.ours[other]) == overlaps, (
                f"NumPy's overlap with {other} differs"
            )
            is_view |= overlaps
        self.arrays[name] = want.view() if is_view else _mirror(got)
        if not got.flags.writeable:
            self.arrays[name].flags.writeable = False

    def grow(self, count):
        for step in self.choices(list(STEPS), list(STEPS.values()), k=count):
            try:
                source = step(self)
                self.add(source, writes=source.startswith(("assign", "update")) or "out=" in source)
            except UnsuitedError:
                continue


def record(seed, most_bytes):
    """The steps of a chain with their digests, and what is wrong with the last one, if anything."""
    chain = Chain(seed, most_bytes)
    try:
        chain.grow(10)
    except Exception as error:
        return chain.steps, replay.finding(seed, chain.steps, f"{type(error).__name__}: {error}")
    return chain.steps, None
