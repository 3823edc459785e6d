"""`make gpu-bench`: its rows compare like with like, and its tables present only measurements as such."""

import importlib
import json
import re
import sys

import numpy as np
import pytest
from support import ROOT, python

sys.path += [str(ROOT / "tools"), str(ROOT / "benchmarks")]
import gpu_libraries
import gpu_rows
import gpu_timing
from gpu_check import tables
from gpu_check.worker import JobError

ROWS = {row.title: row for rows in (*gpu_rows.GOALS.values(), *gpu_rows.OTHERS) for row in rows}
NUMPY = gpu_libraries.Library(np, "", np.array, np.asarray, np.random.default_rng, lambda: None)


@pytest.mark.parametrize("title", [title for title, row in ROWS.items() if "CuPy" in row.works])
def test_the_steps_for_cupy_give_isobits_result_in_numpy(title, monkeypatch):
    monkeypatch.setattr(gpu_rows, "_cupyx", lambda name: importlib.import_module(f"scipy.{name}"))
    row = ROWS[title]
    hosts, want = gpu_timing.inputs_and_result(row, gpu_timing.QUICK)
    got = np.asarray(gpu_timing.bind(row, "CuPy", NUMPY, hosts)())
    gpu_timing.check(row, "CuPy", got, want)
    for name in ("CuPy", "isobit"):
        with pytest.raises(JobError, match="not that of isobit on the CPU"):
            gpu_timing.check(row, name, np.asarray(~want if want.dtype == bool else 2 * want + 1), want)


@pytest.mark.parametrize("title", [title for title, row in ROWS.items() if "CuPy" not in row.works])
def test_a_row_without_a_peer_is_checked_too(title):
    _, want = gpu_timing.inputs_and_result(ROWS[title], gpu_timing.QUICK)
    with pytest.raises(JobError, match="not that of isobit on the CPU"):
        gpu_timing.check(ROWS[title], "isobit", ~want if want.dtype == bool else 2 * want + 1, want)


def test_isobit_must_have_the_cpus_very_bits():
    want = np.ones(9, "f4")
    with pytest.raises(JobError):
        gpu_timing.check(ROWS["`exp`"], "isobit", np.nextafter(want, 2), want)
    gpu_timing.check(ROWS["`exp`"], "CuPy", np.nextafter(want, 2), want)


def test_the_goals_are_those_of_the_manual():
    page = (ROOT / "docs/reference/gpu-performance.md").read_text().split("\n## ")[1]
    listed = re.findall(r"^\| (.*?) \| (.*?) \|", page, re.MULTILINE)[1 : len(tables.GOALS) + 2]
    assert listed == [*(goal[:2] for goal in tables.GOALS.values()), tables.FIRST_USE]
    assert gpu_rows.GOALS.keys() == tables.GOALS.keys()


def made_up_report(**changes):
    def timed(row, library, seconds, goal, count=1):
        found = {"row": row, "library": library, "version": "1.0", "seconds": seconds, "goal": goal}
        return found | {"rows of the goal": count, "bus": "read", "bytes": 9e6}

    figures = [
        {"bandwidth": True, "bus": "read", "library": "CuPy", "bytes": 5e9, "seconds": 1},
        {"bandwidth": True, "bus": "read", "library": "PyTorch", "bytes": 1e10, "seconds": 1},
        timed("a sum", "isobit", 1e-3, "sum"),
        timed("a sum", "CuPy", 2e-3, "sum"),
        timed("a median", "isobit", 1e-3, "median"),
        timed("a median", "CuPy", 1e-2, "median"),
        timed("a transform", "isobit", 1e-3, "fft", count=2),
        timed("a transform", "CuPy", 1e-3, "fft", count=2),
        timed("a draw", "isobit", 1e-3, "draws"),
        {"family": "sort", "first use": "compiled", "seconds": 1.5, "families": 1},
        {"family": "sort", "first use": "cached", "seconds": 0.002, "families": 1},
    ]
    jobs = {str(k): {"status": "passed", "figures": found} for k, found in enumerate(figures)}
    machine = dict.fromkeys(["card", "driver", "NVRTC", "host"], "some")
    steps = {"goals": jobs | {"a peer": {"status": "crashed"}}, "rows": None}
    return {"command": "bench", "quick": False, "commit": "abc", "machine": machine, "steps": steps} | changes


def test_the_table_judges_each_goal_by_what_was_measured():
    text = tables.for_the_docs(made_up_report())
    assert re.findall(r"^\| [^|]* \| [^|]* \| ([^|]*) \|$", text, re.MULTILINE)[1:12] == [
        "not measured",
        "not measured",
        "met: 2× CuPy; 90% of read",
        "missed: 10× CuPy",
        "not measured",
        "not measured",
        "not measured",
        "partly measured: 1× CuPy",
        "not measured",
        "not measured",
        "met: 1.5 s for lines and sorts; 2 ms from the cache",
    ]
    assert "| a sum | 1 ms | 2 ms (2×) |  |  | 90% of read |" in text
    assert "read 10.0 GB/s (PyTorch)" in text


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"quick": True}, "QUICK rehearsal"),
        ({"machine": {"simulated": True}}, "the simulator's"),
        ({"command": "verify"}, "not a report of `make gpu-bench`"),
        ({"steps": {}}, "measured nothing"),
    ],
)
def test_the_table_refuses_what_is_no_measurement(tmp_path, changes, reason):
    (tmp_path / "bench.json").write_text(json.dumps(made_up_report(**changes)))
    output = python("tools/gpu_check", "table", tmp_path / "bench.json", status=1)
    assert reason in output
    assert "|" not in output
