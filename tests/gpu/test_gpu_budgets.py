"""The simulator's counts in docs/reference/gpu-performance.md stay within their limits."""

import json
import sys

import isobit as ib
import numpy as np
import pytest
from gpusim import control, harness
from support import ROOT, script

sys.path.append(str(ROOT / "benchmarks"))
import gpu_counts

pytestmark = pytest.mark.simulator

# Limits that differ from the budgets. The page gives the reasons. `wide` is the only lower limit.
SINGLY = {"wide": 0}
THREE_READS = {"moved": 3.1, "sectors": 3.3, "instructions": 60, "span": 9500, "launches": 6}
LIMITS = {
    "`isfinite`": {"wide": 0.8},
    "`a + b`, uint8": {"waits": 1},
    "int16 to float32": {"wide": 0.66},
    "`nanmedian` of 16 frames": SINGLY | {"waits": 1},
    "`combine` of 16 frames by astropy's rule": SINGLY | {"instructions": 150, "float64": 11},
    "clipped `combine` of 16 frames": SINGLY | {"instructions": 210, "float64": 7.5},
    "the same in float64": SINGLY | {"instructions": 320, "float64": 105},
    "the same, weighted": SINGLY
    | {"moved": 6.3, "sectors": 1.75, "instructions": 660, "float64": 255, "span": 11_000, "waits": 1},
    "`standard_normal`, float32": {"instructions": 72},
    "`standard_normal`, float64": {"instructions": 130, "float64": 23},
    "`rfft2`": SINGLY | {"moved": 0, "launches": 0},
    "`fft2`": SINGLY | {"moved": 0, "launches": 0},
    "`irfft2`": {"moved": 3.1, "sectors": 6, "wide": 0.45, "instructions": 110, "launches": 5},
    "reproducible `fft` of rows": SINGLY | {"moved": 2.6, "sectors": 2.25, "instructions": 260},
    "reproducible `fft` of 2^17": SINGLY
    | {"moved": 4.7, "sectors": 3.45, "instructions": 440, "launches": 2},
    "reproducible `fft` of rows of 1009": SINGLY
    | {"moved": 11.5, "sectors": 10.2, "instructions": 1050, "launches": 2},
    "reproducible `rfft2`": SINGLY | {"moved": 4.55, "sectors": 3.2, "instructions": 250, "launches": 2},
    "reproducible `irfft2`, complex128": {"moved": 4.35, "sectors": 3.25, "wide": 0.9, "instructions": 315}
    | {"float64": 36, "launches": 2},
    "`a.T + b`": {"wide": 0.66},
    "`a[1:] + b[1:]`": SINGLY | {"sectors": 1.2},
    "`a[::2] + 1`": SINGLY | {"sectors": 1.55},
    "`a[::-1] + 1`": SINGLY,
    "image + row": {"moved": 1.5, "sectors": 1.5},
    "image + column": {"moved": 1.13, "wide": 0.88},
    "n × 3 + 3": SINGLY | {"moved": 1.13},
    "n × 3 + 3, uint8": SINGLY | {"instructions": 35, "waits": 1},
    "copy of (3 × n).T": SINGLY | {"sectors": 1.3},
    "copy of (n × 3).T": SINGLY | {"sectors": 1.3},
    "`sum` of each row": {"float64": 3.7},
    "`sum` of each column": SINGLY,
    "`sum` of 16 frames": SINGLY | {"float64": 3},
    "`sum` of 16 frames, float64": SINGLY,
    "`sum` of 3 long columns": SINGLY | {"float64": 3.1},
    "`sum` of rows of 3": SINGLY | {"sectors": 2.5, "instructions": 140, "float64": 10.5},
    "`sum` of rows of 64": {"sectors": 2},
    "`sum` of `a[:, :3]` in n × 4": SINGLY | {"sectors": 1.55},
    "`nanmean`": {"launches": 2, "waits": 1},
    "`var`": {"instructions": 45, "float64": 3.4, "span": 9000, "launches": 2},
    "`var`, float64": {"instructions": 105, "float64": 18, "span": 19_000, "launches": 2},
    "`dot`, float64": {"float64": 13, "span": 14_500, "launches": 2},
    "`max`": {"launches": 2},
    "`argmax`": {"launches": 2},
    "`cumsum`": {"moved": 1.55, "sectors": 1.55, "instructions": 85, "float64": 8.5}
    | {"span": 24_000, "launches": 4},
    "`cumsum` of each column": SINGLY
    | {"moved": 1.55, "sectors": 1.6, "instructions": 95, "float64": 7.5, "span": 24_000, "launches": 3},
    "`a[mask]`, half kept": {"moved": 1.2, "sectors": 1.2, "wide": 0.45, "launches": 2, "waits": 1},
    "`nonzero`, half kept": {"moved": 1.25, "sectors": 1.25, "wide": 0.3, "launches": 2, "waits": 1},
    "`nanmedian` of rows of 16": SINGLY | {"sectors": 7.6, "waits": 1},
    "`nanmedian` of all": THREE_READS | {"waits": 1},
    "`median` of all": THREE_READS,
    "the same of two values": THREE_READS | {"instructions": 85, "span": 13_000},
    "`median` of all, float64": THREE_READS | {"instructions": 110, "span": 18_000, "launches": 12},
    "`nanmedian` of 128 frames": SINGLY | {"instructions": 90, "waits": 1},
    "`nanmedian` of 256 frames": SINGLY | {"instructions": 115, "waits": 1},
    "`sigma_clipped_stats` by 64² boxes": SINGLY | {"instructions": 720, "float64": 140, "span": 100_000},
    "`sigma_clipped_stats` of all": {
        "moved": 20,
        "sectors": 23,
        "wide": 0.9,
        "local": 0.001,
        "instructions": 900,
    }
    | {"float64": 80, "span": 240_000, "launches": 37, "waits": 6},
    "`sort`": SINGLY | {"moved": 7.1, "sectors": 8.5, "instructions": 410, "span": 53_000, "launches": 8},
    "`sort` of rows of 2048": SINGLY | {"moved": 1.5, "sectors": 5, "instructions": 440},
    "`histogram`, 256 bins": {"moved": 4.1, "sectors": 8.3, "wide": 0.49, "instructions": 80}
    | {"span": 12_000, "launches": 7, "waits": 1},
    "`a[indices] = b`": SINGLY
    | {"moved": 5.4, "sectors": 15, "instructions": 370, "launches": 3, "waits": 1},
    "`maximum.at`, 1 bin": SINGLY
    | {"moved": 6.7, "sectors": 11.5, "instructions": 270, "span": 30_000, "launches": 6, "waits": 1},
    "`add.at`, 65536 bins": SINGLY
    | {"moved": 11.2, "sectors": 17.5, "instructions": 650, "launches": 7, "waits": 2},
    "`sobel`": SINGLY | {"moved": 1.06, "sectors": 1.3},
    "`correlate`, 5² weights": SINGLY | {"moved": 1.11, "sectors": 1.35, "instructions": 107},
    "`gaussian_filter`, sigma 2": SINGLY | {"moved": 1.45, "sectors": 1.45, "instructions": 208},
    "`median_filter`, size 3": SINGLY | {"moved": 1.06, "sectors": 1.3, "instructions": 99},
    "`median_filter`, size 5": SINGLY | {"moved": 1.17, "sectors": 1.45, "instructions": 262},
    "`maximum_filter`, size 3": SINGLY | {"moved": 1.06, "sectors": 1.3, "instructions": 109},
    "`maximum_filter`, size 101": SINGLY
    | {"moved": 7.2, "sectors": 7.2, "instructions": 280, "span": 21000, "launches": 4},
    "`rotate` by 30°, bilinear": SINGLY | {"moved": 2.2, "sectors": 4.9, "local": 0.9, "instructions": 155},
    "`rotate` by 30°, cubic spline": SINGLY
    | {
        "moved": 9.7,
        "sectors": 21,
        "local": 2,
        "instructions": 1200,
        "span": 18_000,
        "launches": 4,
        "waits": 1,
    },
    "`label`, half set": SINGLY
    | {"moved": 8.8, "sectors": 22, "instructions": 150, "launches": 13, "waits": 3},
    "`background`, boxes of 64²": SINGLY
    | {"moved": 14.2, "sectors": 7, "local": 0.08, "instructions": 1280, "float64": 160}
    | {"span": 115_000, "launches": 43, "waits": 8},
    "`sum_circle`, radius 5": SINGLY
    | {"moved": 1.15, "sectors": 7.6, "instructions": 100, "float64": 57}
    | {"span": 27_000, "launches": 4, "waits": 1},
    "`source_catalog`": SINGLY
    | {"moved": 3.7, "sectors": 5.8, "instructions": 136, "float64": 9.5}
    | {"span": 86_000, "launches": 90, "waits": 19},
    "`reproject`, bilinear": SINGLY
    | {"moved": 8.1, "sectors": 4.6, "local": 0.7, "instructions": 440, "float64": 42}
    | {"span": 12_500, "launches": 2, "waits": 1},
    "`reproject`, conserving flux": SINGLY
    | {"moved": 8, "sectors": 6.2, "instructions": 1540, "float64": 1000, "launches": 2, "waits": 1},
    "Rice decoding, int16": SINGLY
    | {"moved": 1.08, "sectors": 5.8, "instructions": 115, "span": 60_000, "waits": 4},
    "`add.at`, 4 bins": SINGLY
    | {"moved": 8, "sectors": 13, "instructions": 560, "span": 420_000, "launches": 8, "waits": 5},
}


def test_every_limit_has_its_work():
    assert LIMITS.keys() <= {case.title for case in gpu_counts.CASES}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("case", gpu_counts.CASES, ids=lambda case: case.title)
def test_work_stays_within_its_budget(case):
    cost = gpu_counts.cost_of(case)
    limits = {
        "moved": 1.05,
        "sectors": 1.05,
        "wide": 0.97,
        "local": 0,
        "instructions": cost.least * gpu_counts.H100.instructions_a_byte,
        "float64": cost.least * gpu_counts.RTX_4090.float64_a_byte,
        "span": 7000,
        "long_divisions": 0,
        "launches": 2 if "`sum`" in case.title else 1,
        "waits": 0,
    } | LIMITS.get(case.title, {})
    assert cost.wide >= limits.pop("wide")
    assert not {name: getattr(cost, name) for name, limit in limits.items() if getattr(cost, name) > limit}


def test_the_counters_see_what_they_are_for():
    source = """
        KERNEL k(long long *x) {
            volatile long long own[2];
            if (threadIdx.x % 32) return;
            own[x[1] & 1] = x[0] / x[1];
            x[2 + threadIdx.x / 32] = (long long)(own[1] * 0.5);
        }"""
    with harness.context():
        x = harness.upload(np.array([2**50, 2**35 + 1, 0, 0]))
        with control.counting() as used:
            harness.launch(harness.kernel(source), x, block=64)
    assert (used.long_divisions, used.local_bytes) == (2, 2 * 16)
    assert used.float64_issued == 32 * used.float64_instructions == 2 * 3 * 32
    assert used.issued == 2 * 32 * used.span > used.instructions


@pytest.mark.slow
def test_reductions_of_any_shape_spread_over_132_multiprocessors():
    """One warp alone would take two million instructions."""
    source = """
        from gpusim import control
        x = ib.ones(3 * 2**20, "float32")
        for length in 3, 16, 2**7, 2**10, 3 * 2**14, 2**20, x.size:
            for lines, axis in (x.reshape(-1, length), 1), (x.reshape(length, -1), 0):
                with control.counting() as used:
                    lines.sum(axis)
                print(used.span)
    """
    output = script(source, GPUSIM_MULTIPROCESSORS=132)
    assert max(map(int, output.split())) < 5000


@pytest.mark.slow
def test_132_multiprocessors_give_the_cpus_bits():
    """A reduction then has more partial results than the block that merges them has threads."""
    source = """
        rng = np.random.default_rng(0)
        host = rng.normal(size=5 * 2**20).astype("f4")
        host[::10_007] *= 2.0 ** rng.integers(-100, 50, host[::10_007].size)
        works = {
            "sum": ib.sum,
            "var": lambda x: x.var(dtype="f8"),
            "columns": lambda x: x.reshape(-1, 40).sum(0),
            "max": ib.max,
            "argmax": lambda x: ib.rint(x[: 2**20]).clip(-3, 3).argmax(),
            "mask": lambda x: x[: 2**20][x[: 2**20] > 0],
            "median": lambda x: ib.median(x[: 2**21]),
            "bincount": lambda x: ib.bincount(x[: 2**18].view("u1")),
        }
        for name, work in works.items():
            got, want = (work(ib.asarray(host, device=device)).get() for device in ("cuda:0", "cpu"))
            assert got.tobytes() == want.tobytes(), name
    """
    script(source, GPUSIM_MULTIPROCESSORS=132)


def test_each_piece_of_a_transfer_is_staged_while_another_is_on_the_bus():
    """A copy counts as overlapped if nothing has waited for the one before it."""
    host, pieces = np.ones(10 * 2**20, ">f4"), 5
    with control.counting() as up:
        x = ib.asarray(host)
    with control.counting() as down:
        x.get()
    assert up.bytes_to_device == down.bytes_to_host == host.nbytes
    assert up.overlapped_copies == down.overlapped_copies == pieces - 1
    assert up.launches == down.launches == 0


def test_a_small_op_is_one_allocation_and_one_launch():
    x = ib.ones(8)
    x + x
    with control.counting() as used:
        x + x
    assert (used.allocations, used.launches) == (1, 1)
    assert used.host_waits == used.bytes_set == used.bytes_to_device == used.modules_loaded == 0


def test_a_percentile_reuses_the_medians_kernel_and_an_assignment_needs_no_sort():
    source = """
        from isobit._runtime import kernel_cache
        find = kernel_cache.find_cubin
        kernel_cache.find_cubin = lambda text, *rest: print(text.split("/")[-1][:-2]) or find(text, *rest)
        x = ib.asarray(np.ones(1000, "f4"))
        ib.median(x), ib.percentile(x, 30)
        x[ib.asarray([1, 1])] = x[2:4]
    """
    assert [name for name in script(source).split() if name != "map.cu"] == ["select.cu", "assign.cu"]


@pytest.mark.slow
def test_no_kernel_spills_a_register(request):
    source = f"""
        import json, sys
        sys.path.append("benchmarks")
        from gpu_kernels import ARCHITECTURES, first_uses, resources
        families = dict(first_uses())
        squeeze = b"-Xptxas=--maxrregcount=24", b"-Xptxas=--override-directive-values"
        every = {request.config.getoption("--all")}
        squeezed = resources(*families["`sum`"], 90, *squeeze)
        print(json.dumps([squeezed.spills, [
            (title, card, vars(resources(kernel, card)))
            for card in (ARCHITECTURES if every else (75, 80, 90, 120))
            for title, kernels in families.items()
            if every or card == 120 or not ("32 frames" in title or "64 frames" in title)
            for kernel in kernels
        ]]))
    """
    spills_when_squeezed, kernels = json.loads(script(source))
    assert spills_when_squeezed > 0
    for title, card, used in kernels:
        has_superaccumulators = any(name in title for name in ("`sum`", "`var`", "`combine`", "clipped"))
        assert used["spills"] == 0, (title, card)
        assert used["stack"] <= (256 if has_superaccumulators else 0), (title, card)
        if title.startswith(("`a + b`", "fused", "`exp`", "`random`", "`sum`", "`max`", "`nanmedian` of 16")):
            assert used["registers"] <= (64 if card <= 90 else 80), (title, card)  # occupancy: 4 or 3 blocks
