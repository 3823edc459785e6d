"""Views made by choosing strides."""

from .._arrays.broadcasting import as_strided, sliding_window_view
from .._publishing import publish

__all__ = ["as_strided", "sliding_window_view"]

publish(__name__)
