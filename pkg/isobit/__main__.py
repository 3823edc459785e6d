"""`python -m isobit`: a report on the devices, the demo, the self-test, or warming the kernel cache."""

import argparse
import sys
from pathlib import Path

from . import _selftest
from ._cli import report, warm
from ._cli.demo import DemoError
from ._cli.demo import run as run_demo
from ._core import DeviceError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m isobit",
        description="With no command, report the devices, the driver and the libraries.",
    )
    commands = parser.add_subparsers(dest="command")
    demo = commands.add_parser("demo", help="clean, sum, transform and add noise to an image, beside NumPy")
    demo.add_argument("file", nargs="?", type=Path, metavar="FILE.fits", help="without one, an image is made")
    selftest = commands.add_parser("selftest", help="check that each device gives the recorded bits")
    selftest.add_argument("--device", action="append", default=[], help="only this one; may be repeated")
    selftest.add_argument(
        "--family", action="append", default=[], choices=_selftest.cases.FAMILIES, help="likewise"
    )
    selftest.add_argument("--all", action="store_true", help="on a GPU, run every case instead of a sample")
    warming = commands.add_parser(
        "warm", help="compile everyday kernels into the cache, ahead of their first use"
    )
    warming.add_argument("--device", default="cuda", help="the GPU to compile for; by default the first")
    real_dtypes = [f"{kind}{bits}" for kind in ("uint", "int") for bits in (8, 16, 32, 64)] + [
        "float32",
        "float64",
    ]
    warming.add_argument(
        "--dtype",
        action="append",
        choices=real_dtypes,
        help=f"may be repeated; by default {', '.join(warm.DTYPES)}",
    )
    arguments = parser.parse_args()
    try:
        if arguments.command == "demo":
            run_demo(arguments.file)
        elif arguments.command == "selftest":
            if not _selftest.run(arguments.device, arguments.family, arguments.all):
                sys.exit(1)
        elif arguments.command == "warm":
            warm.run(arguments.device, arguments.dtype or warm.DTYPES)
        else:
            print("\n".join(report.lines()))
    except (DemoError, DeviceError, MemoryError, ValueError) as error:
        sys.exit(f"isobit: {error}")


if __name__ == "__main__":
    main()
