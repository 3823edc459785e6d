"""`make gpu-verify`, `gpu-bench` and `gpu-sanitize`. docs/internals/contributing.md describes them.

A command is a list of steps (`commands.py`), and a step is a set of named jobs. The runner hands those to
worker processes, so that no job can take it down. It imports neither isobit nor NumPy.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEVICE = "cuda:0"
