"""`python -m isobit`: a report on the devices, stacking, the demo, the self-test, or warming the cache."""

import argparse
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _selftest
from ._cli import report, simulation, warm
from ._cli.demo import DemoError
from ._cli.demo import run as run_demo
from ._cli.stack import command as stack_command
from ._cli.stack.options import add_stack_options
from ._cli.text import printable
from ._core import DeviceError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"isobit: {printable(message)}. See `{self.prog} --help`\n")


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(str(error) or type(error).__name__)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="python -m isobit",
        description="With no command, report the devices, the driver and the libraries.",
    )
    commands = parser.add_subparsers(dest="command")
    add_stack_options(
        commands.add_parser("stack", help="calibrate, align and combine frames, and list their sources")
    )
    simulate = commands.add_parser("simulate", help="write a small night of raw frames, to try `stack` on")
    simulate.add_argument("folder", type=Path, help="a new folder, which gets lights, bias, dark and flat")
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
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    try:
        if arguments.command == "stack":
            stack_command.run(arguments)
        elif arguments.command == "simulate":
            simulation.write_night(arguments.folder)
        elif arguments.command == "demo":
            run_demo(arguments.file)
        elif arguments.command == "selftest":
            if not _selftest.run(arguments.device, arguments.family, arguments.all):
                sys.exit(1)
        elif arguments.command == "warm":
            warm.run(arguments.device, arguments.dtype or warm.DTYPES)
        else:
            print("\n".join(report.lines()))
    except (DemoError, DeviceError, MemoryError, ModuleNotFoundError, OSError, ValueError) as error:
        sys.exit(f"isobit: {_one_line(error)}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
