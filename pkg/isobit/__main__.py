"""`python -m isobit`: a report on this machine, or the demo."""

import argparse
import sys
from pathlib import Path

from . import _demo, _report
from ._core import DeviceError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m isobit",
        description="With no command, report the devices, the driver and the libraries.",
    )
    commands = parser.add_subparsers(dest="command")
    demo = commands.add_parser("demo", help="clean, sum, transform and add noise to an image, beside NumPy")
    demo.add_argument("file", nargs="?", type=Path, metavar="FILE.fits", help="without one, an image is made")
    arguments = parser.parse_args()
    try:
        if arguments.command == "demo":
            _demo.run(arguments.file)
        else:
            print("\n".join(_report.lines()))
    except (_demo.DemoError, DeviceError, MemoryError, ValueError) as error:
        sys.exit(f"isobit: {error}")


if __name__ == "__main__":
    main()
