"""What pickles of isobit's arrays call. Use `pickle` itself, and not this module."""

from .._pickling import load_array
from .._publishing import publish

__all__ = ["load_array"]

publish(__name__)
