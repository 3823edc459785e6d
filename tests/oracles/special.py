"""The special functions: mpmath's values inside their domains, and SciPy's at the edges and outside."""

import sys

import numpy as np
import scipy.special
from support import ROOT

sys.path.append(str(ROOT / "tools"))
from special import accuracy, reference, samples

__all__ = ["BOUNDS", "accuracy", "expected", "reference", "samples"]

BOUNDS = reference.BOUNDS


def expected(name, *operands):
    """In long double."""
    operands = [x.astype(np.float64) for x in operands]
    values = getattr(scipy.special, name)(*operands).astype(np.longdouble)
    ordinary = np.isfinite(values) & (values != 0) & np.all([np.isfinite(x) & (x != 0) for x in operands], 0)
    for k in np.flatnonzero(ordinary):
        true = reference.exact(name, *(x[k] for x in operands))
        values[k] = np.longdouble(float(true)) + float(true - float(true))
    return values
