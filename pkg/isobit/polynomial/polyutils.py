"""Tidying the coefficients of power series."""

from .._publishing import publish
from ._series import as_series, trimcoef, trimseq

__all__ = ["as_series", "trimcoef", "trimseq"]

publish(__name__)
