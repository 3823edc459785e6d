"""Checks of arrays past 2^31 and 2^32 elements. As a script, this runs those that its arguments name.

The arrays are zero but for a few marked elements. So the CPU reads untouched pages, which take no memory,
and the simulator needs to run only the blocks near the marks (GPUSIM_SAMPLE).
"""

import sys
from fractions import Fraction
from itertools import accumulate

import isobit as ib
import numpy as np

ROW = 4096
N = 2**32 + ROW
PLACES, VALUES = [5, 2**31 + 1, 2**32 + 2, 2**32 + 9], [3, 7, 200, 11]
TOTAL, SQUARES = sum(VALUES), sum(value**2 for value in VALUES)

CHECKS = {}  # each function, and where it runs


def check(cpu="quick", simulator=True):
    """On the CPU a check is "quick", "heavy" (up to 9 GiB or a minute), or None if it needs too much memory.
    The simulator runs those whose results the other blocks do not change."""
    return lambda function: CHECKS.setdefault(function.__name__, (function, cpu, simulator))


def zeros(dtype=np.uint8):
    on_cpu = ib.zeros(0).device == "cpu"
    return ib.asarray(np.zeros(N, dtype), copy=False) if on_cpu else ib.zeros(N, dtype)


def marked(values=VALUES, dtype=np.uint8):
    x = zeros(dtype)
    for place, value in zip(PLACES, values, strict=True):
        x[place] = value
    return x


def at(x, places=PLACES):
    return [x[place].item() for place in places]


@check()
def views(x):
    assert (len(x), x.nbytes, at(x), at(x[::-1], [N - 1 - p for p in PLACES])) == (N, N, VALUES, VALUES)
    assert at(x.reshape(-1, ROW).T, [divmod(p, ROW)[::-1] for p in PLACES]) == VALUES
    assert x[1 :: 2**31].tolist() == [0, 7, 0]
    assert "..." in repr(x)


@check()
def gather(x):
    assert x[ib.asarray(PLACES)].tolist() == ib.take(x, ib.asarray(PLACES) - N).tolist() == VALUES
    assert x.reshape(-1, ROW)[ib.unravel_index(ib.asarray(PLACES), (N // ROW, ROW))].tolist() == VALUES


@check()
def scatter(x):
    places = [2, 2**32 + 2, 2**31 + 2, 2**32 + 2, 2]  # alike in their low 31 bits
    ib.add.at(x, ib.asarray(places), ib.asarray([1, 2, 4, 8, 16], np.uint8))
    assert at(x, places[:3]) == [17, 210, 4]
    x[ib.asarray(places)] = ib.arange(5)
    assert at(x, places[:3]) == [4, 3, 2]


@check()
def folds(x):
    assert (int(x.sum()), int(x.max()), int(x[2**32 + 3 :].max())) == (TOTAL, 200, 11)
    assert x.reshape(-1, 32).max(axis=0)[:10].tolist() == [0, 7, 200, 0, 0, 3, 0, 0, 0, 11]
    assert at(x.reshape(-1, ROW).sum(axis=1), [0, 2**19, 2**20]) == [3, 7, 211]


@check(simulator=False)
def counts(_):
    assert int(ib.count_nonzero(ib.broadcast_to(ib.asarray(True), (N // ROW, ROW)))) == N


@check()
def places_of_extremes(x):
    x[2**31 + 1] = 150  # a block that the simulator skips leaves a record of zeros, which stands for 128
    assert (int(x.argmax()), int(x[: 2**32].argmax())) == (2**32 + 2, 2**31 + 1)


@check(cpu="heavy")
def exact_sums(x):
    assert float(x.mean()) == TOTAL / N
    assert float(x.var()) == float(Fraction(N * SQUARES - TOTAL**2, N * N))


@check(cpu="heavy", simulator=False)
def sums_of_many(_):
    for value in (np.float32(0.1), 0.1):
        many = ib.broadcast_to(ib.asarray(value), N)
        assert float(many.sum(dtype=float)) == float(Fraction(float(value)) * N)
        assert (float(many.mean()), float(many.var())) == (float(value), 0)


@check(cpu="heavy")
def contractions(x):
    assert int(ib.matmul(x, x, dtype=np.uint16)) == SQUARES
    assert at(x.reshape(-1, ROW) @ ib.arange(ROW, dtype=np.float32), [0, 2**19, 2**20]) == [15, 7, 499]


@check()
def compaction(_):
    mask = marked([True] * 4, bool)
    assert ib.flatnonzero(mask).tolist() == PLACES
    assert marked()[mask].tolist() == VALUES


@check(cpu="heavy")
def maps(x):
    assert at(x + 1, [*PLACES, N - 1]) == [4, 8, 201, 12, 1]
    assert at(ib.fuse(lambda v: ib.where(v > 5, ib.sqrt(v * 4.0), 1).astype(np.int8))(x)) == [1, 5, 28, 6]
    assert at(x[::-1].copy(), [N - 1 - p for p in PLACES]) == VALUES


@check(cpu="heavy")
def transposes(x):
    x[-3] = 9
    for rows in (4, N // ROW):
        assert at(x.reshape(rows, -1).T.copy(), [(5, 0), (-3, -1)]) == [3, 9]


@check(cpu=None)
def indices(_):
    assert at(ib.arange(N)) == PLACES


@check(cpu="heavy")
def draws(_):
    drawn = ib.random.default_rng(1).integers(0, 256, N, np.uint8)
    for place in PLACES:
        assert (
            drawn[place].item()
            == ib.random.default_rng(1).advance(place).integers(0, 256, 1, np.uint8).item()
        )


@check(cpu="heavy")
def scans(x):
    assert at(ib.cumsum(x, dtype=np.uint8), [*PLACES, N - 1]) == [*accumulate(VALUES), TOTAL]


@check(cpu="heavy", simulator=False)
def products(x):
    assert float(ib.maximum(x, 1, out=x).prod(dtype=float)) == 3 * 7 * 200 * 11


@check(cpu="heavy")
def short_sorts(x):
    assert at(ib.sort(x.reshape(-1, 64))[:, -1], [p // 64 for p in PLACES]) == [3, 7, 200, 200]


@check(cpu=None)
def long_sorts(x):
    assert at(ib.argsort(x.reshape(-1, ROW))[:, -1], [p // ROW for p in PLACES]) == [5, 1, 2, 2]


@check(cpu="heavy", simulator=False)
def partitions(x):
    parted = ib.partition(x, N - 3)
    assert (int(parted[:-3].sum()), parted[-3].item(), sorted(parted[-2:].tolist())) == (3, 7, [11, 200])


@check(cpu="heavy")
def short_lines(x):
    highest = ib.quantile(x.reshape(-1, 64), 1, axis=1, method="lower")
    assert at(highest, [p // 64 for p in PLACES]) == [3, 7, 200, 200]


@check(cpu="heavy")
def long_lines(x):
    highest = ib.quantile(x.reshape(-1, 1024), 1, axis=1, method="lower")
    assert at(highest, [p // 1024 for p in PLACES]) == [3, 7, 200, 200]


@check(cpu="heavy", simulator=False)
def one_long_line(x):
    assert int(ib.quantile(x, (N - 2.5) / (N - 1), method="lower")) == 7


@check()
def search_of_a_huge_table(_):
    table = zeros()
    table[-3:] = ib.asarray([1, 1, 5])
    assert ib.searchsorted(table, ib.asarray([0, 1, 2, 9], np.uint8)).tolist() == [0, N - 3, N - 1, N]


@check(cpu=None)
def search_of_many(x):
    assert at(ib.searchsorted(ib.asarray([0, 5, 10, 100], np.uint8), x)) == [1, 2, 4, 3]


@check(cpu="heavy")
def histograms(x):
    counts = ib.bincount(x).tolist()
    assert [k for k, count in enumerate(counts) if count == 1] == sorted(VALUES)
    assert counts[0] == N - 4 or x.device != "cpu"


@check(cpu="heavy", simulator=False)
def transforms(_):
    """Past 2^31 only, since the spectrum of all would take 16 GiB."""
    rows = marked(dtype=np.float32).reshape(-1, ROW)[: 2**31 // ROW + 1]
    spectra = ib.fft.rfft(rows)
    for row in (0, 1, -2, -1):
        want = np.fft.rfft(rows[row].get().astype(np.float64))
        assert abs(spectra[row].get() - want).max() <= ib.fft.error_bound(rows[row])
    assert spectra[-1, 0].item() == VALUES[1]


@check(cpu="heavy", simulator=False)
def transfers(x):
    assert at(x.get()) == VALUES
    assert at(ib.asarray(np.from_dlpack(x)[::-1]), [N - 1 - p for p in PLACES]) == VALUES


@check(cpu="heavy", simulator=False)
def labels(x):
    """The second mark joins the pixel above it, across 2^31."""
    x[2**31 + 1 - ROW] = x[2**31 + 7] = 1
    numbers, count = ib.image.label(x[: 2**31 + ROW].reshape(-1, ROW), output=np.int32)
    places = [5, 2**31 + 1 - ROW, 2**31 + 1, 2**31 + 7, 2**31 + 8]
    assert (count, at(numbers.ravel(), places)) == (3, [1, 2, 2, 3, 0])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        CHECKS[name][0](marked())
        print(name, flush=True)
