"""Power series with the lowest power first, as under `numpy.polynomial`."""

from .._publishing import publish
from . import polynomial, polyutils

__all__ = ["polynomial", "polyutils"]

publish(__name__)
