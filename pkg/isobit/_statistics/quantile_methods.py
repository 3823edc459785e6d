"""Where each of NumPy's methods puts a quantile among n sorted values, rounding as NumPy does.

The first nine are the definitions of Hyndman and Fan (1996), in their order.
"""

from collections.abc import Callable
from typing import NamedTuple

from .. import _core
from .. import _ufuncs as u
from .._core import Traced


class Method(NamedTuple):
    # From n, n - 1 and q, as floats of one dtype, to a rank that may have a fraction.
    position: Callable[[Traced, Traced, Traced], Traced]
    # From that fraction to the share of the next value up. None if the position is whole.
    share: Callable[[Traced], Traced] | None = None


def _continuous(alpha: float, beta: float) -> Method:
    slope = _core.call_in_ieee_mode(lambda: 1 - alpha - beta)
    return Method(lambda n, _, q: n * q + (alpha + q * slope) - 1, lambda fraction: fraction)


def _closest_observation(n: Traced, _: Traced, q: Traced) -> Traced:
    position = n * q - 1 - 0.5
    below = u.floor(position)
    return u.where((position == below) & (below % 2 == 1), below, below + 1)


def _steps(whole: float, between: float) -> Callable[[Traced], Traced]:
    return lambda fraction: u.where(fraction == 0, fraction + whole, between)


METHODS = {
    "inverted_cdf": Method(lambda n, _, q: u.ceil(n * q - 1)),
    "averaged_inverted_cdf": Method(lambda n, _, q: n * q - 1, _steps(0.5, 1)),
    "closest_observation": Method(_closest_observation),
    "interpolated_inverted_cdf": _continuous(0, 1),
    "hazen": _continuous(0.5, 0.5),
    "weibull": _continuous(0, 0),
    "linear": Method(lambda _, top, q: top * q, lambda fraction: fraction),
    "median_unbiased": _continuous(0.3333333333333333, 0.3333333333333333),
    "normal_unbiased": _continuous(0.375, 0.375),
    "lower": Method(lambda _, top, q: u.floor(top * q)),
    "higher": Method(lambda _, top, q: u.ceil(top * q)),
    "midpoint": Method(lambda _, top, q: 0.5 * (u.floor(top * q) + u.ceil(top * q)), _steps(0, 0.5)),
    "nearest": Method(lambda _, top, q: u.rint(top * q)),
}
