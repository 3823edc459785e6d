"""A short run of the differential tester."""

import isobit as ib
import numpy as np
import pytest
from differential import chains
from support import python


def differential(*arguments):
    return python("-m", "differential", *arguments)


@pytest.mark.slow
def test_many_small_chains_agree_with_numpy():
    assert "600 of 600 chains" in differential("--on", "numpy", "--chains", 600, "--bytes", 30_000)


@pytest.mark.slow
def test_instruction_sets_and_thread_counts_agree():
    report = differential("--on", "cpus", "--seed", 1000, "--chains", 40)
    assert all(f"and {count} threads" in report for count in range(1, 9))


@pytest.mark.slow
@pytest.mark.simulator
def test_simulated_cards_agree():
    report = differential("--on", "simulator", "--seed", 2000, "--chains", 6, "--bytes", 100_000)
    assert report.count("6 of 6 agree on cuda:0") == 3


@pytest.mark.slow
def test_a_gpu_agrees(gpu):
    assert "6 of 6 agree on cuda:0" in differential(
        "--on", "gpu", "--seed", 3000, "--chains", 6, "--bytes", 100_000
    )


@pytest.mark.filterwarnings("ignore")
def test_a_sum_that_is_not_exact_is_found(monkeypatch):
    monkeypatch.setattr(ib, "sum", lambda x, **options: ib.asarray(np.sum(x.get(), **options)))
    with ib.default_device("cpu"):
        findings = filter(None, (chains.record(seed, 10_000)[1] for seed in range(100)))
        assert "np.sum(" in next(findings).splitlines()[-1]
