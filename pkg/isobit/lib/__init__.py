"""Lower-level tools, as under `numpy.lib`."""

from .._publishing import publish
from . import pickling, stride_tricks

__all__ = ["pickling", "stride_tricks"]

publish(__name__)
