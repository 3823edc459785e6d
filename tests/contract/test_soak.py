"""A million mixed calls, of which many fail, leave memory and reference counts where they were."""

import contextlib
import ctypes
import gc
import operator
import os
import pickle
import platform
import random
import sys
from functools import partial
from pathlib import Path

import isobit as ib
import numpy as np
import pytest
from gpusim import control
from support import DTYPES
from support.working_calls import call, functions, variations, working_arguments

pytestmark = [
    pytest.mark.no_asan,
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc what malloc holds"),
]


class MallocInfo(ctypes.Structure):
    _fields_ = (("before", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("unused", ctypes.c_size_t * 2),
                ("in_use", ctypes.c_size_t), ("after", ctypes.c_size_t * 2))  # fmt: skip


@pytest.fixture(autouse=True)
def _without_numpys_own_leak(monkeypatch):
    """NumPy 2.4 leaks a reference to float64 whenever these take it by default."""
    for make in (np.empty, np.zeros, np.ones):
        monkeypatch.setattr(
            np, make.__name__, lambda shape, dtype=float, make=make, **options: make(shape, dtype, **options)
        )


def holdings(watched):
    sys._clear_type_cache()  # it keeps the names of attributes alive
    # Fill the extension's lists of spare objects, from which a leak could otherwise draw unseen.
    spares = [(ib.zeros(0), ib._core.Trace("spare")) for _ in range(64)]
    del spares
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    info = mallinfo()
    return {
        "objects": sys.getallocatedblocks(),
        "malloc": info.in_use + info.mapped,
        "resident": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"),
        "files": len(os.listdir("/proc/self/fd")),
        "device": control.counters().live_allocations if control.ACTIVE else 0,
        **{f"references to #{k}, a {type(x).__name__}": sys.getrefcount(x) for k, x in enumerate(watched)},
    }


def changes(calls, rounds, watched):
    """The holdings that changed by at least one leak per round. The first rounds fill caches."""

    def run(count):
        for _ in range(count):
            for work in calls:
                with contextlib.suppress(Exception):
                    work()
        return holdings(watched)

    before = run(2)
    before = run(2)  # with one earlier record alive, as there is for the next
    after = run(rounds)
    least = {"malloc": 32 * rounds, "resident": 8 << 20, "files": 1, "device": 1}
    change = {name: after[name] - before[name] for name in before}
    change["resident"] = max(change["resident"], 0)  # the system may take idle pages back at any time
    return {name: n for name, n in change.items() if abs(n) >= least.get(name, rounds)}


@ib.fuse
def fused(a, b):
    return a // b, (a * b).sum()


def core_calls(x, whole, big, host):
    """Calls that go almost straight to the extension. Some succeed and some raise."""
    operands = [(x, x), (x, 0.5), (whole, whole), (whole, 2**70), (x, host), (x, big), (np.float32(2), x)]
    calls = [partial(f, *pair[: f.nin]) for f in ib._core.ufuncs.values() for pair in operands]
    keys = [0, (0, 1), (slice(None), None), whole, x > 2, 9, whole + 5, [0, 1], host, "text", (0, 0, 0)]
    calls += [partial(x.__getitem__, key) for key in keys] + [partial(x.__setitem__, key, 3) for key in keys]
    calls += [
        partial(f, *pair) for f in (operator.add, operator.lt, operator.matmul, fused) for pair in operands
    ]
    calls += [partial(f, x) for f in (float, list, np.asarray, np.sum, np.from_dlpack, ib.Array.__dlpack__)]
    return [
        *calls,
        lambda: pickle.loads(pickle.dumps(x)),
        lambda: ib.asarray(host, copy=False),
        lambda: ib.from_dlpack(host),
        lambda: ib.add(x, 1, out=whole),
        lambda: ib.add.at(x, whole, 1),
        lambda: ib.concatenate([x[1:], x[:1]], out=x),
        lambda: ib.stack([x, whole]),
        lambda: x.__setitem__(whole, x * 1),
        lambda: ib.fuse(lambda a: a + big)(x),
        lambda: ib.zeros(2**50),
        lambda: ib.sort(big + 1),
        lambda: whole // 0,
        np.errstate(all="raise")(lambda: x / 0),
    ]


def mixed_calls():
    """The calls, and the objects that they share."""
    x, whole, big, host = ib.ones((2, 2)), ib.arange(2), ib.ones(20_000), np.ones((2, 2))
    watched = [x, whole, big, host, None, True, False, ..., NotImplemented, *map(np.dtype, DTYPES)]
    watched += [ib.Array, ib._core.Trace, ib._core.Traced, ib.add, TypeError, ValueError, IndexError]
    calls = core_calls(x, whole, big, host) * 4
    for function in functions().values():
        if arguments := working_arguments(function):
            calls.append(partial(call, function, arguments))
            watched += [value for value in arguments.values() if isinstance(value, ib.Array)]
        calls += [work for _, work in variations(function, host)]
    random.Random(0).shuffle(calls)
    return calls, watched


@pytest.mark.slow
def test_a_million_calls_leak_nothing():
    with ib.default_device("cpu"):
        calls, watched = mixed_calls()
        assert not changes(calls, -(-1_000_000 // len(calls)), watched)


@pytest.mark.slow
@pytest.mark.simulator
def test_calls_on_a_gpu_leak_nothing(request):
    calls, watched = mixed_calls()
    changed = changes(calls if request.config.getoption("--all") else calls[:100], 100, watched)
    assert set(changed) <= {"malloc", "resident"}  # the simulator remembers each freed allocation


def test_one_small_leak_a_round_is_seen():
    x, kept, libc = ib.ones(2), [], ctypes.CDLL(None)
    assert "objects" in changes([lambda: kept.append(x + 1)], 200, [x])
    assert "malloc" in changes([lambda: libc.malloc(64)], 200, [x])
    assert "references to #0, a Array" in changes([lambda: kept.append(x)], 200, [x])
