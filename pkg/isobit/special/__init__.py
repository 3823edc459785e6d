"""Special functions of real numbers, with scipy.special's names, and the same bits on every device.

All but `logsumexp`, `softmax` and `log_softmax` are ufuncs, and can be used inside `fuse`.
"""

from .._publishing import publish
from . import _ufuncs
from ._softmax import log_softmax, logsumexp, softmax
from ._ufuncs import *  # noqa: F403

__all__ = ["log_softmax", "logsumexp", "softmax"]
__all__ += _ufuncs.__all__
__all__.sort()

publish(__name__)
