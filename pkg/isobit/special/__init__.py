"""Special functions of real numbers, with scipy.special's names, and the same bits on every device.

All but `logsumexp`, `softmax`, `log_softmax`, `stdtr` and `stdtrit` are ufuncs, and can be fused.
"""

from .._publishing import publish
from . import _ufuncs
from ._softmax import log_softmax, logsumexp, softmax
from ._student import stdtr, stdtrit
from ._ufuncs import *  # noqa: F403

__all__ = ["log_softmax", "logsumexp", "softmax", "stdtr", "stdtrit"]
__all__ += _ufuncs.__all__
__all__.sort()

publish(__name__)
