"""Random indices into a population, as flat int64 arrays: for permutations and choices."""

import math
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arrays.creation import zeros
from .._arrays.joining import concatenate
from .._core import Array
from .._sorting.searching import places as places_among
from .._sorting.sorts import argsort, dense, sort
from .._typing import Shape
from . import _draw_ranges
from ._draws import Draw, Stream, uploaded

SPARSE = 16  # a sample this many times smaller than its population is drawn by rejecting repeats


def _standard(stream: Stream, name: str, sampler: str, count: Shape, *parameters: int) -> Array:
    draw = Draw(stream, name, count)
    return draw.run(draw.sample(sampler, *parameters))


def order(stream: Stream, name: str, count: Shape) -> Array:
    """A random permutation along the last axis, by a stable sort of random 64-bit keys."""
    return argsort(_standard(stream, name, "up_to_u64", count, 2**64 - 1, 0))


def _with_replacement(stream: Stream, population: int, count: int) -> Array:
    draw = Draw(stream, "choice", count)
    return _draw_ranges.integers(draw, 0, population, False, np.dtype(np.int64))


def _without_replacement(stream: Stream, population: int, count: int) -> Array:
    if count * SPARSE > population:
        return order(stream, "choice", population)[:count].copy()
    kept = zeros(0, np.int64, device=stream.device)
    while kept.size < count:
        drawn = concatenate([kept, _with_replacement(stream, population, count + count // 8 + 8)])
        places = argsort(drawn)
        ordered = drawn[places]
        kept = drawn[sort(concatenate([places[:1], places[1:][ordered[1:] != ordered[:-1]]]))]
    return kept[:count]


def _probabilities(stream: Stream, p: Any, population: int) -> Array:
    """`p` as float64, once it is known to be a distribution."""
    given = uploaded(stream, "choice", p, "p")
    if given.shape != (population,):
        raise ValueError(
            f"choice: p must have shape {(population,)}, one chance for each item, not {given.shape}"
        )
    Draw(stream, "choice").operand(given, "p")
    probabilities = dense(given, np.dtype(np.float64))
    if not (probabilities >= 0).all().item():
        raise ValueError("choice: p cannot be negative or NaN")
    total = probabilities.sum().item()
    if not abs(total - 1) <= math.sqrt(np.finfo(given.dtype if given.dtype.kind == "f" else float).eps):
        raise ValueError(f"choice: p must add up to 1, not {total}")
    return probabilities


def chosen(stream: Stream, population: int, count: int, replace: bool, p: Any) -> Array:
    if count and not population:
        raise ValueError("choice: there is nothing to choose from")
    if not replace and count > population:
        raise ValueError(f"choice: cannot take {count} of {population} items without replacement")
    probabilities = None if p is None else _probabilities(stream, p, population)
    if not count:
        return zeros(0, np.int64, device=stream.device)
    if probabilities is None:
        return (_with_replacement if replace else _without_replacement)(stream, population, count)
    if replace:
        running = probabilities.cumsum()
        draws = _standard(stream, "choice", "unit_f64", count) * running[-1]
        return places_among("choice", running, draws, True)
    if (possible := (probabilities > 0).sum().item()) < count:
        raise ValueError(
            f"choice: cannot take {count} items without replacement, as p is above 0 for {possible}"
        )
    # Efraimidis and Spirakis's weighted sampling: take the items with the least exponential draw / p.
    # In logarithms, a tiny p cannot overflow and tie with p = 0.
    times = u.log(_standard(stream, "choice", "exponential_f64", population)) - u.log(probabilities)
    return argsort(times)[:count].copy()
