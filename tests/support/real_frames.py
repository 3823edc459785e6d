"""Real FITS files, which are too large for the repository. Tests that need them are skipped without them."""

from pathlib import Path

import pytest

from support import ROOT

FOLDER = ROOT.parent / "shared" / "fits"


def real_frame(pattern: str, number: int = 0) -> Path:
    """The file of this name without ".fits", or one of several that match it, in the order of their names."""
    if not FOLDER.exists():
        pytest.skip("needs the real frames")
    return sorted(FOLDER.glob(f"{pattern}.fits"))[number]
