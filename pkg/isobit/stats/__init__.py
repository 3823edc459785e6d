"""Robust statistics with astropy.stats's names, defaults and rules, and the combining of stacks.

NaN takes the place of a masked array. In a `mask`, true means left out.
"""

from .._publishing import publish
from ._clipping import sigma_clip, sigma_clipped_stats
from ._combine import combine
from ._combined import Combined
from ._mad import mad_std, median_absolute_deviation

__all__ = ["Combined", "combine", "mad_std", "median_absolute_deviation", "sigma_clip", "sigma_clipped_stats"]

publish(__name__)
