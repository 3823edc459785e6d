"""Compares random chains of ops between NumPy, each instruction set, 1 to 8 threads and simulated cards."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import isobit as ib
from support import ROOT, with_eight_cores

from . import chains, replay

CARDS = ["sm_80", "sm_90", "sm_120"]


def record(path, seeds, most_bytes):
    """Write the chains that agree with the model to a file, print the others, and return whether all do."""
    steps = agreed = 0
    with open(path, "w") as file, ib.default_device("cpu"):
        for seed in seeds:
            chain, finding = chains.record(seed, most_bytes)
            if finding:
                print(finding, flush=True)
                continue
            print(json.dumps([seed, chain]), file=file)
            steps, agreed = steps + len(chain), agreed + 1
    print(f"{agreed} of {len(seeds)} chains, with {steps} steps, agree with NumPy", flush=True)
    return agreed == len(seeds)


def agrees(path, *launcher, **settings):
    command = [*launcher, sys.executable, "-m", "differential.replay", path]
    search_path = os.pathsep.join(filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")]))
    status = subprocess.run(command, env=os.environ | settings | {"PYTHONPATH": search_path}).returncode
    if status:
        print(f"Status {status} with {settings}", flush=True)
    return status == 0


def compare_cpus(path):
    """Each instruction set, and each number of threads, though not each pair."""
    pairs = zip(itertools.cycle(ib._core.cpu_info()[2]), range(1, 9))
    settings = with_eight_cores() | {"ISOBIT_DEVICE": "cpu"}
    return [agrees(path, ISOBIT_ISA=isa, ISOBIT_NUM_THREADS=str(count), **settings) for isa, count in pairs]


def compare_cards(path, seed):
    settings = {"ISOBIT_DEVICE": "cuda:0", "GPUSIM_SEED": str(seed), "PYTHON": sys.executable}
    settings["ISOBIT_INTERPRETER"] = os.environ.get("ISOBIT_INTERPRETER", "never")
    results = []
    for card in CARDS:
        print(f"{card}: ", end="", flush=True)
        results.append(agrees(path, ROOT / "tests/gpusim/run", GPUSIM_ARCH=card, **settings))
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m differential", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first chain; each next one adds 1")
    parser.add_argument("--chains", type=int, default=1000)
    parser.add_argument("--bytes", type=int, default=1 << 22, help="the largest size of a chain's inputs")
    parser.add_argument("--on", choices=["numpy", "cpus", "simulator", "gpu"], default="cpus")
    options = parser.parse_args()
    replay.ignore_warnings()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chains.jsonl")
        results = [record(path, range(options.seed, options.seed + options.chains), options.bytes)]
        if options.on == "cpus":
            results += compare_cpus(path)
        elif options.on == "simulator":
            results += compare_cards(path, options.seed)
        elif options.on == "gpu":
            results.append(agrees(path, ISOBIT_DEVICE="cuda:0"))
    sys.exit(not all(results))
