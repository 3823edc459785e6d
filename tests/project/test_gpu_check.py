"""tools/gpu_check: whatever a job does, the rest go on, and the report claims no more than was seen."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import isobit
import pytest
from support import ROOT, python

sys.path.append(str(ROOT / "tools"))
from gpu_check import commands, kernel_cases, provenance, runner
from gpu_check.report import Report
from gpu_check.runner import START, Runner, Step

pytestmark = pytest.mark.no_asan

AMPLE = 600  # seconds
JOBS = """
import json, os, signal, subprocess, sys, time
from pathlib import Path
from gpu_check.worker import Skipped

HERE = Path(__file__).parent

def hang():
    (HERE / "child").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
    time.sleep(600)

def skip():
    raise Skipped("it is absent")

def spoil():
    sys.modules["isobit"] = type("Broken", (), {"synchronize": lambda device: 1 / 0})
    raise RuntimeError("illegal address")

def crash_leaving_a_child():
    if not os.fork():
        time.sleep(600)
    os._exit(3)

ALL = {
    "pid": lambda: {"pid": os.getpid()},
    "raise": lambda: print("a clue") or 1 / 0,
    "crash": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "report": lambda: json.loads((HERE / "out/verify.json").read_text()),
    "card": lambda: {"machine": {"memory": 2**40}},
    **{job.__name__: job for job in (hang, skip, spoil, crash_leaving_a_child)},
}

def __getattr__(name):
    # The function named "jobs__a__b" gives the jobs a and b. A last digit tells two of one kind apart.
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda quick: {job: ALL[job.rstrip("12")] for job in name.split("__")[1:]}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "toys.py").write_text(JOBS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(runner, "PACKAGE", Path(isobit.__file__).parents[1])  # the one under test

    def run_steps(*steps, seconds=AMPLE, only_job=None, quick=False, interrupt=False):
        report = Report("verify", steps, quick, seconds, tmp_path / "out")
        running = Runner(report, seconds, only_job)
        if interrupt:
            running.interrupt()
        running.run(steps)
        assert sorted(os.listdir(tmp_path / "out")) == ["verify.json", "verify.txt"]
        assert json.loads((tmp_path / "out/verify.json").read_text())["steps"] == report.steps
        return report

    return run_steps


def step(name, *jobs, limit=AMPLE, **options):
    return Step(name, f"toys:jobs__{'__'.join(jobs)}", limit, **options)


def statuses(report, name):
    return {job: outcome["status"] for job, outcome in report.steps[name].items()}


def assert_it_dies(pid):
    for _ in range(AMPLE):
        try:
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return
        except OSError:
            return
        time.sleep(0.1)
    pytest.fail("a child outlived its worker")


def test_a_failure_or_a_crash_costs_only_itself(run):
    report = run(step("a", "raise", "crash", "crash_leaving_a_child", "skip", "pid"), step("b", "pid"))
    assert list(statuses(report, "a").values()) == ["failed", "crashed", "crashed", "skipped", "passed"]
    assert (statuses(report, "b"), report.verdict) == ({"pid": "passed"}, "FAILED")
    assert "FAILED a: raise\n    ZeroDivisionError: division by zero\n    repeat: " in report.summary()
    assert "tools/gpu_check verify --only a raise\n" in report.summary()
    assert "CRASHED a: crash\n    Killed\n" in report.summary()
    assert "skipped a: 1, it is absent" in report.summary()
    assert "a clue" in report.details()


def test_a_hang_is_killed_with_its_children(run, tmp_path):
    report = run(step("a", "hang", limit=2), step("b", "pid"))
    assert (statuses(report, "a"), statuses(report, "b")) == ({"hang": "hung"}, {"pid": "passed"})
    assert re.search(r'toys.py", line \d+ in hang', report.details())
    assert_it_dies((tmp_path / "child").read_text())


def test_only_a_worker_whose_gpu_is_spoiled_is_replaced(run):
    jobs = run(step("a", "pid", "raise", "pid1", "spoil", "pid2")).steps["a"]
    assert jobs["pid"]["figures"] == jobs["pid1"]["figures"] != jobs["pid2"]["figures"]


def test_workers_share_the_jobs(run):
    report = run(step("card", "card"), step("a", "pid", "crash", "pid1", "pid2", workers=2))
    assert statuses(report, "a") == {"pid": "passed", "crash": "crashed", "pid1": "passed", "pid2": "passed"}


def test_the_budget_ends_the_run_and_the_rest_is_listed(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Runner, "_must_stop", lambda self: (tmp_path / "child").exists())
    report = run(step("a", "pid", "hang", "pid1"), step("b", "pid"))
    assert statuses(report, "a") == {"pid": "passed", "hang": "cut off", "pid1": "not reached"}
    assert "not reached a: hang; pid1\nnot reached b: all" in report.summary()
    assert report.verdict == "PASSED AS FAR AS IT GOT"


def test_a_run_that_checked_nothing_does_not_pass(run):
    assert run(step("build", "hang", required=True), step("a", "pid"), seconds=1).verdict == "NOTHING CHECKED"
    assert run(step("build", "pid", required=True), step("a", "skip")).verdict == "NOTHING CHECKED"
    assert run(step("a", "pid"), only_job="misspelt").verdict == "NOTHING CHECKED"
    assert run(step("a", "pid"), interrupt=True).verdict == "UNFINISHED"
    assert run(step("a", "pid", "skip")).verdict == "PASSED"


def test_nothing_follows_a_required_step_that_failed(run):
    report = run(step("build", "raise", required=True), step("a", "pid"))
    assert (report.verdict, report.steps["a"]) == ("FAILED", None)


def test_a_step_that_cannot_start(run):
    report = run(Step("a", "absent:jobs", AMPLE), step("b", "pid"))
    assert (statuses(report, "a"), statuses(report, "b")) == ({START: "crashed"}, {"pid": "passed"})
    assert re.search("No module named 'absent'\n    repeat: .* --only a\n?$", report.summary())


def test_the_report_is_written_as_it_goes(run):
    seen = run(step("a", "pid"), step("b", "report")).steps["b"]["report"]["figures"]
    assert (seen["verdict"], seen["steps"]["a"]["pid"]["status"]) == ("UNFINISHED", "passed")


def test_the_command_repeats_one_job_and_survives_a_signal(run, tmp_path):
    source = """
        import sys
        sys.path.append("tools")
        from gpu_check import commands
        commands.STEPS["verify"] = [commands.Step("a", "toys:jobs__raise__pid__hang", 600)]
        sys.exit(commands.main())
    """
    start = ["-c", textwrap.dedent(source), "verify"]
    assert "a clue" in python(*start, "--only", "a", "raise", status=1)
    assert "1 passed" in python(*start, "--only", "a", "pid")
    command = [sys.executable, *start, "--out", tmp_path / "out"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "child").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 1
    assert "not reached a: hang" in (tmp_path / "out/verify.txt").read_text()


def test_a_test_that_fails_or_crashes_costs_only_itself(run, tmp_path):
    (tmp_path / "serving.py").write_text(
        f"from gpu_check.suite import serve_tests\ndef jobs(quick): serve_tests(quick, {str(tmp_path)!r})"
    )
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --disable-plugin-autoload")
    (tmp_path / "test_a.py").write_text(
        textwrap.dedent("""
            import os, pytest
            @pytest.fixture
            def bad_end(): yield; raise OSError("in teardown")
            def test_fail(): assert 1 == 2
            def test_crash(): os._exit(5)
            def test_teardown(bad_end): pass
            def test_skip(): pytest.skip("needs more")
        """)
    )
    (tmp_path / "test_b.py").write_text("def test_pass(): pass")
    (tmp_path / "test_c.py").write_text("import absent")
    report = run(Step("tests", "serving:jobs", AMPLE))
    assert [(job, found["status"], found.get("reason")) for job, found in report.steps["tests"].items()] == [
        ("test_c.py", "failed", "E   ModuleNotFoundError: No module named 'absent'"),
        ("test_a.py::test_fail", "failed", "assert 1 == 2"),
        ("test_b.py::test_pass", "passed", None),
        ("test_a.py::test_crash", "crashed", "exit status 5"),
        ("test_a.py::test_teardown", "failed", "OSError: in teardown"),
        ("test_a.py::test_skip", "skipped", "needs more"),
    ]


def test_a_missing_gpu_is_a_failure_and_not_a_run_on_the_cpu(run, monkeypatch):
    for name, value in {"CUDA_VISIBLE_DEVICES": "", "GPUSIM_DEVICES": "0", "ISOBIT_DEVICE": "cpu"}.items():
        monkeypatch.setenv(name, value)
    report = run(commands.DEVICE, step("a", "pid"))
    assert (report.verdict, report.steps["a"]) == ("FAILED", None)
    assert "there is no cuda:0" in report.summary()


def test_the_commit_is_found_without_the_history(tmp_path, monkeypatch):
    if not shutil.which("git"):
        pytest.skip("needs git")
    for name in ("csrc/a.c", "csrc/a/b.c", "csrc/a0.c", "pkg/isobit/a.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    script = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a"
    script += "; git rev-parse HEAD HEAD:csrc HEAD:pkg"
    head, csrc, pkg = (line[:12] for line in subprocess.getoutput(f"cd {tmp_path}; {script}").split()[-3:])
    assert provenance.commit(tmp_path) == head
    shutil.rmtree(tmp_path / ".git")
    (tmp_path / "pkg/isobit/_core.so").touch()
    monkeypatch.setenv("COMMIT", "given")
    assert re.fullmatch(rf"given \(no .git here.* csrc {csrc} and pkg {pkg}\)", provenance.commit(tmp_path))


# compute-sanitizer

FINISHED = f"echo {kernel_cases.FINISHED}"
CLEAN = "echo ========= ERROR SUMMARY: 0 errors"
REFUSED = "echo '========= Error: Device not supported. Please refer to the documentation'; exit 1"
RACE = f"{FINISHED}; echo '========= Error: Race reported'; echo '========= RACECHECK SUMMARY: 1 hazard'"


def under(tool, then):
    """A clean run, except under one tool."""
    return f"case $1 in --tool={tool}) {then};; *) {FINISHED}; {CLEAN};; esac"


@pytest.fixture
def sanitize(run, tmp_path, monkeypatch):
    """Runs the steps of the command, with a shell script in the place of compute-sanitizer."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))

    def run_with(script, *names):
        if script:
            (tmp_path / "compute-sanitizer").write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "compute-sanitizer").chmod(0o755)
        return run(*(step for step in commands.STEPS["sanitize"] if step.name in names), quick=True)

    return run_with


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (None, "compute-sanitizer is not on the PATH"),
        (REFUSED, "refuses this device: Error: Device not supported"),
        (CLEAN, "cannot run isobit here"),
    ],
    ids=["absent", "refuses", "runs nothing"],
)
def test_a_sanitizer_that_cannot_work_claims_nothing(sanitize, script, reason):
    report = sanitize(script, "sanitizer", "memcheck")
    assert (report.verdict, report.steps["memcheck"]) == ("NOTHING CHECKED", None)
    assert reason in report.summary()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "verdict", "text"),
    [
        (RACE, "FAILED", "FAILED racecheck: map\n    Error: Race reported\n"),
        (f"{FINISHED}; {CLEAN}; exit 9", "FAILED", "exit status 9"),
        (CLEAN, "FAILED", "no clean finish"),
        (REFUSED, "PARTLY UNCHECKED", "UNCHECKED racecheck: map"),
        (f"{FINISHED}; echo '========= RACECHECK SUMMARY: 0 hazards displayed'", "PASSED", ""),
    ],
    ids=["hazard", "status", "ran nothing", "refuses", "clean"],
)
def test_what_one_tool_finds(sanitize, script, verdict, text):
    report = sanitize(under("racecheck", script), "racecheck", "synccheck")
    assert (report.verdict, statuses(report, "synccheck")) == (verdict, {"map": "passed"})
    assert text in report.summary()


@pytest.mark.slow
@pytest.mark.simulator
def test_the_sanitizers_command_runs_the_case(sanitize, tmp_path):
    log = shlex.quote(str(tmp_path / "log"))
    script = f'echo "$1" >> {log}; while [ "${{1#--}}" != "$1" ]; do shift; done; "$@" && {CLEAN}'
    tools = ["memcheck", "racecheck", "initcheck", "synccheck"]
    assert sanitize(script, "sanitizer", *tools).verdict == "PASSED"
    assert (tmp_path / "log").read_text().split() == [f"--tool={tool}" for tool in ["memcheck", *tools]]


@pytest.mark.parametrize("name", kernel_cases.CASES)
def test_each_case_for_the_sanitizer(gpu, name):
    kernel_cases.check(name, gpu)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize("file", sorted(ROOT.glob("csrc/cuda/kernels/*.cu")), ids=lambda file: file.stem)
def test_each_kernel_file_has_a_case_for_the_sanitizer(file):
    """The case must be named after the file, and compile it."""
    name = next((name for name in kernel_cases.CASES if name.split(",")[0] == file.stem), None)
    assert name, "add a line to tools/gpu_check/kernel_cases.py"
    source = f"""
        import sys
        sys.path.append("tools")
        from isobit._runtime import kernel_cache
        find = kernel_cache.find_cubin
        kernel_cache.find_cubin = lambda source, *rest: print(source) or find(source, *rest)
        from gpu_check.kernel_cases import CASES
        CASES[{name!r}]()
    """
    assert f'#include "cuda/kernels/{file.name}"' in python("-c", textwrap.dedent(source))
