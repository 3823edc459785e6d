"""Hunts for work on which the CPU back end is under half NumPy's speed."""

import argparse
import statistics
import time
import warnings
from functools import lru_cache, partial
from typing import Any

import isobit as ib
import numpy as np
from cliff_cases import LAYOUTS, OPS, USUAL, Case, flat_values, groups
from harness import Work, best_times, ratio_text, time_text

DRIFTS = "sum", "mean", "std", "nanmean", "prod", "cumsum", "vdot", "matrix"
SORTS = "unique", "sort", "median", "partition"
NO_NEED_TO_REPEAT = 0.02  # seconds, for a call that isobit wins twice over


@lru_cache(maxsize=1)
def arguments_of(case: Case) -> list[tuple[Any, ...]]:
    """isobit's, then NumPy's."""
    flat = flat_values(case)
    length = len(LAYOUTS[case.layout](np, flat))
    indices = np.random.default_rng(0).integers(length, size=length)
    return [(xp, LAYOUTS[case.layout](xp, xp.asarray(flat)), xp.asarray(indices)) for xp in (ib, np)]


def reference(case: Case, theirs: Any, x: Any, indices: Any) -> Any:
    """NumPy's result, by way of a wider type where it would drift or, for float16, may misorder."""
    if x.dtype.kind not in "fc" or not case.op.startswith(DRIFTS + SORTS * (x.dtype == np.float16)):
        return theirs
    # A float64 mean is inexact, so a constant's std would not be 0.
    wider = np.longdouble if case.op.startswith("std") and x.dtype == np.float64 else np.float64
    wide = np.asarray(OPS[case.op](np, x.astype(np.result_type(x, wider)), indices))
    return wide.astype(theirs.dtype)


def agree(case: Case, ours: Any, want: Any) -> bool:
    """On a sample of any floats, and loosely. The tests hold the values to the contract."""
    if (ours.shape, ours.dtype) != (want.shape, want.dtype):
        return False
    if ours.dtype.kind in "biu":
        return np.array_equal(ours, want)
    ours, want = (x.reshape(-1)[:: max(x.size // 4096, 1)] for x in (ours, want))
    if case.op.startswith(DRIFTS):  # NumPy may overflow on the way, and a product underflow
        known = np.isfinite(want) & ((want != 0) | (not case.op.startswith("prod")))
        ours, want = ours[known], want[known]
    return np.allclose(ours, want, rtol=1e-2, atol=np.finfo(ours.dtype).tiny, equal_nan=True)


def timed(work: Work) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def times(case: Case) -> list[float] | None:
    """isobit's and NumPy's, or None if NumPy has no such op for the dtype."""
    ours, theirs = (partial(OPS[case.op], *given) for given in arguments_of(case._replace(op="")))
    try:
        want, their_time = timed(theirs)
    except TypeError:
        return None
    try:
        got, our_time = timed(ours)
    except ib.IntegerOverflowError:  # NumPy has wrapped, so time the same work
        ours = ib.unchecked_integers()(ours)
        got, our_time = timed(ours)
    if not agree(case, np.from_dlpack(got), reference(case, np.asarray(want), *theirs.args[1:])):
        raise SystemExit(f"isobit and NumPy disagree on {case}")
    if their_time > max(2 * our_time, NO_NEED_TO_REPEAT):
        return [our_time, their_time]
    del got, want
    return best_times([ours, theirs], rounds=1 if case.size > USUAL else 3, shortest=1e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose description has all of these")
    parser.add_argument("--group", choices=groups(), action="append", help="run only this; may be repeated")
    parser.add_argument("--below", type=float, default=0.5, help="list speed-ups below this (default: 0.5)")
    arguments = parser.parse_args()
    for group in arguments.group or groups():
        ratios = []
        for case in groups()[group]:
            title = " | ".join(map(str, case))
            if all(word in title for word in arguments.words) and (found := times(case)):
                ratios.append(found[1] / found[0])
                if ratios[-1] < arguments.below:
                    print(title, *map(time_text, found), f"{ratio_text(ratios[-1])}×", sep=" | ", flush=True)
        if ratios:
            slow, middle = sum(ratio < 0.5 for ratio in ratios), statistics.median(ratios)
            print(f"{group}: {len(ratios)} cases, {slow} under 0.5×, median {ratio_text(middle)}×\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with ib.default_device("cpu"), np.errstate(all="ignore"):
        main()
