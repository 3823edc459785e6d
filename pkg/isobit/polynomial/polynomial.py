"""Evaluating power series, whose coefficients start with the lowest power."""

from .._publishing import publish
from ._series import polycompanion, polyval, polyvalfromroots, polyvander

__all__ = ["polycompanion", "polyval", "polyvalfromroots", "polyvander"]

publish(__name__)
