"""The command's options, and their names in messages that speak of `fits.combine`'s arguments."""

import argparse
import math
import re
from typing import Any

from ...fits._frames import IGNORABLE
from .files import CATALOG_FORMATS
from .products import THRESHOLD

_AS_OPTIONS = {
    r"^combine: ": "",
    r"\bskip_unaligned=True": "--skip-unaligned",
    r"\bflat_holds_bias=False": "--no-flat-holds-bias",
    r"\bbayer_plane=\(0, 0\), .*": "--bayer-plane 00, 01, 10 or 11",
    r'\b(align|scales|weights|ignore)="(\w+)"': r"--\1 \2",
    r'\boffsets="sky"': "matching the skies",
    r"`(bias|dark|flat|tolerance|memory|ext)`": r"--\1",
    r"`(dark|flat)_holds_bias`": r"--\1-holds-bias or --no-\1-holds-bias",
    r"`(dark|bayer)_(exposure|plane)`": r"--\1-\2",
    r"(needs an EXPTIME .* lacks)$": r"\1. If the exposures are equal, pass --scales none",
    r"(whose noise is \S+)$": r"\1. Leave it out, or pass --weights equal",
    r"Use isobit.fits.gettable, or choose": "Choose",
    r"\bdevice='cpu'": "--device cpu",
    r"`paths`": "the command",
}


def in_terms_of_options(message: str) -> str:
    for pattern, replacement in _AS_OPTIONS.items():
        message = re.sub(pattern, replacement, message)
    return message


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")


def _box(text: str) -> int:
    if not (text.isdecimal() and int(text) >= 8):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 8 up")
    return int(text)


def _size(text: str) -> float:
    if not (found := re.fullmatch(r"([\d.]+) ?([KMGT])(I?B)?", text.upper())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 500M or 4G")
    return _positive(found[1]) * (1 << 10 * " KMGT".index(found[2]))


def _extension(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def add_stack_options(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Calibrate the frames, align them to the first, match their skies, and take a clipped mean. "
        "A FILE may also be a folder of FITS files, or a quoted pattern."
    )
    parser.usage = "%(prog)s FILE [FILE ...] -o STACK.fits [options]"
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "FILE", "default": []}
    either: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    parser.add_argument("lights", nargs="+", metavar="FILE", help="the frames to stack")

    add = parser.add_argument_group("outputs").add_argument
    add("-o", "--output", required=True, metavar="STACK.fits", help="gets the extensions SCI, ERR and COUNT")
    add("--catalog", metavar="TABLE", help=f"list the sources, as {', '.join(CATALOG_FORMATS)}")
    add("--preview", metavar="PICTURE.png", help="by default the stack's name, with .png")
    add("--overwrite", action="store_true", help="replace outputs that exist, but never an input")

    add = parser.add_argument_group("calibration").add_argument
    for kind in "bias", "dark", "flat":
        add(f"--{kind}", **several, help=f"raw {kind} frames, or one master")
    add("--dark-exposure", type=_positive, metavar="SECONDS", help="in place of the dark's EXPTIME")
    for kind in "dark", "flat":
        add(f"--{kind}-holds-bias", **either, help="for a master that leaves this in doubt")
    add(
        "--cosmics", type=_positive, metavar="GAIN",
        help="mask each frame's cosmic rays, given the electrons a count: for too few frames to clip",
    )  # fmt: skip

    add = parser.add_argument_group("stacking").add_argument
    add("--align", choices=("stars", "shift", "wcs", "none"), default="stars", help="default: stars")
    add("--tolerance", type=_positive, metavar="PIXELS", help="of an alignment; default: 0.15 of the FWHM")
    add("--skip-unaligned", action="store_true", help="leave out and list frames that cannot be aligned")
    add("--method", choices=("mean", "median"), default="mean", help="default: mean")
    add("--sigma", type=_positive, default=3.0, help="reject values this far out; default: 3")
    add(
        "--scales", choices=("exposure", "stars", "none"),
        help="what matches each frame's flux to the first's; default: exposure, if EXPTIME differs",
    )  # fmt: skip
    add("--weights", choices=("noise", "equal"), help="default: noise, for the mean")
    add(
        "--bayer-plane", choices=("00", "01", "10", "11"),
        help="stack one colour of raw frames: its row and column in each 2 by 2 cell",
    )  # fmt: skip
    add("--ext", type=_extension, help="the number or name of the HDU to read; default: the first image")
    add(
        "--ignore", action="append", default=[], choices=(*IGNORABLE, "FILTER"),
        help="a MASK extension, or a card on which the frames disagree; may be repeated",
    )  # fmt: skip

    add = parser.add_argument_group("detection").add_argument
    add(
        "--threshold", type=_positive, metavar="SIGMAS",
        help=f"above the noise, once smoothed to the stars' width; default: {THRESHOLD}",
    )  # fmt: skip
    add("--box", type=_box, metavar="PIXELS", help="of the background's mesh; default: 12 FWHM, from 64 up")

    add = parser.add_argument_group("resources").add_argument
    add("--memory", type=_size, metavar="SIZE", help="for combining, such as 4G; default: what is free")
    add("--device", help="cpu, cuda or cuda:N; default: the first GPU, or else the CPU")
