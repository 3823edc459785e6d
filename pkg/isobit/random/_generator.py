"""`Generator` and its distributions. docs/reference/random-stream.md specifies their algorithms."""

import builtins
import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core, _pickling
from .. import _ufuncs as u
from .._arguments.nested_lists import bounded_throughout
from .._arguments.operands import (
    deliver,
    host_integer,
    require_array,
    require_choice,
    require_plain,
    require_target,
)
from .._arrays.axes import moveaxis
from .._core import Array, Trace, Traced, admit
from .._indexing.take_put import take, take_along_axis
from .._runtime.devices import resolve
from .._runtime.error_modes import integer_limits, unchecked_integers
from .._typing import DType, Operand, Shape
from . import _draw_places, _draw_ranges, _formulas, _legacy, _mixtures, _vectors
from ._draws import (
    EXPONENTIAL_BOUND,
    FINITE,
    NORMAL_BOUND,
    NOT_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Domain,
    Draw,
    Stream,
    working_type,
)
from ._parts import Parts, checked

if TYPE_CHECKING:
    from numpy.random import SeedSequence


Seed: TypeAlias = "int | Array | Sequence[int] | SeedSequence | None"
Vector: TypeAlias = "Array | Sequence[Any] | np.ndarray[Any, Any]"
_Method = TypeVar("_Method", bound=Callable[..., Any])

_RATE = Domain("finite, not negative and at most 9.223372e18", 0, 9.223372006484771e18)  # NumPy's limit
_NONCENTRALITY = Domain("from 0 to 1e19", 0, 1e19)
_BELOW_1 = Domain("at least 0 and below 1", 0, 1 - 2**-53)


def _key(seed: Any) -> int:
    require_plain(seed, "default_rng", "seed")
    if isinstance(seed, Array | np.ndarray) and not seed.ndim:  # such as another generator's draw
        seed = seed.item()
    if isinstance(seed, int | np.integer):
        if seed < 0:
            raise ValueError(f"default_rng: a seed cannot be negative, got {seed}")
        if seed < 2**64:
            return int(seed)
    bounded_throughout(seed, "default_rng")
    try:
        sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    except (TypeError, ValueError) as error:
        raise type(error)(
            "default_rng: a seed is an integer that is not negative, a host sequence of those, "
            f"a SeedSequence or None, not {seed!r}"
        ) from None
    return int(sequence.generate_state(1, np.uint64)[0])


def _dtype(name: str, dtype: DType, kinds: str = "f") -> np.dtype[Any]:
    dtype = _core.native_dtype(dtype)
    if dtype.kind in kinds:
        return dtype
    gives = {
        "f": "real floats, not {}: for integers, use integers or uniform, or round the result",
        "biu": "integers or bools, not {}: for floats, use uniform",
        "biuf": "integers or real floats, not {}",
    }
    raise TypeError(f"{name} gives {gives[kinds].format(dtype)}")


def _size(name: str, size: Shape | None, dtype: np.dtype[Any], out: Array | None) -> Shape | None:
    if out is None:
        return size
    if require_target(out, name, "out").dtype != dtype:
        raise TypeError(f"{name}: `out` is {out.dtype}, but dtype is {dtype}")
    if size is not None and Trace(name, size).shape != out.shape:
        raise ValueError(f"{name}: `out` has shape {out.shape}, but size is {size}")
    return out.shape


def _standard(draw: Draw, distribution: str, dtype: np.dtype[Any]) -> Traced:
    return draw.sample(distribution + ("_f64" if dtype.itemsize == 8 else "_f32"))


def _atomic(method: _Method) -> _Method:
    """Lock the generator's stream for the method, and rewind the stream if the method fails.

    A context manager written in Python would keep the lock if Ctrl-C came just as it was left.
    """

    @functools.wraps(method)
    def call(self: "Generator", *args: Any, **kwargs: Any) -> Any:
        stream = self._stream
        with stream.lock:
            start = stream.position
            try:
                return method(self, *args, **kwargs)
            except BaseException:
                stream.position = start
                raise

    return cast(_Method, call)


class Generator:
    """A stream of random numbers, and the device that they appear on. Make one with `default_rng`.

    Parameters are numbers, or arrays on that device, which broadcast. A parameter outside its domain, or a
    draw that the dtype cannot hold, is a ValueError, and a call that fails leaves the stream where it was.
    Threads may share a generator: each draw takes its own part of the stream.

    Unlike NumPy's, the stream is Philox4x32-10, and is the same on every device and in every release. Every
    distribution takes a `dtype`, and `size=None` gives a 0-d device array. There is no `bit_generator`.
    """

    def __init__(self, seed: Seed = None, *, device: str | None = None) -> None:
        self._stream = Stream(_key(seed), 0, resolve(device))
        self._children = 0

    @property
    def device(self) -> str:
        """Where the numbers appear."""
        return self._stream.device

    def __repr__(self) -> str:
        return f"<isobit Generator on {self.device}>"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            _legacy.refuse("'Generator' object", name, Generator)

    def __getstate__(self) -> tuple[Any, ...]:
        """Format 1: the key, the position, the device and, if there are any, the number of children."""
        with self._stream.lock:
            state = _pickling.FORMAT, self._stream.key, self._stream.position, self.device
            return (*state, self._children) if self._children else state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _pickling.check_format(state[0])
        _, key, position, device, *children = state
        self._stream = Stream(key, position, _pickling.usable_or_default(device))
        self._children = children[0] if children else 0

    @_atomic
    def advance(self, n: int) -> Self:
        """Skip `n` 32-bit words at no cost, or go back if it is negative, and return this generator.

        A float32 `random` or `standard_normal` takes one word, a float64 one two, and a `poisson` four.

        In NumPy this is a method of the bit generator.
        """
        self._stream.move("advance", host_integer(n, "advance", "n"))
        return self

    def spawn(self, n_children: int) -> list["Generator"]:
        """New generators on this device, with independent streams. Each call gives other ones."""
        if (count := host_integer(n_children, "spawn", "n_children")) < 0:
            raise ValueError(f"spawn: n_children cannot be negative, got {count}")
        with self._stream.lock:
            first, self._children = self._children, self._children + count
        seeds = (np.random.SeedSequence(self._stream.key, spawn_key=(first + k,)) for k in range(count))
        return [Generator(seed, device=self.device) for seed in seeds]

    @_atomic
    def random(self, size: Shape | None = None, dtype: DType = np.float64, out: Array | None = None) -> Array:
        """Floats in [0, 1), of dtype float16, float32 or float64."""
        dtype = _dtype("random", dtype)
        draw = Draw(self._stream, "random", size if out is None else _size("random", size, dtype, out))
        if dtype.itemsize == 2:
            return _draw_ranges.floats(draw, 0, 1, dtype, out)
        return draw.run(_standard(draw, "unit", dtype), out)

    @_atomic
    def integers(
        self,
        low: Operand,
        high: Operand | None = None,
        size: Shape | None = None,
        dtype: DType = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Uniform integers from `low` up to `high`, by Lemire's method. With one bound, from 0 up to it.

        `high` is left out unless `endpoint` is true. A bound that is not a whole number is a ValueError,
        where NumPy truncates it.
        """
        dtype = _dtype("integers", dtype, "biu")
        draw = Draw(self._stream, "integers", size)
        if high is None:
            low, high = 0, draw.operand(low, "low")
        return _draw_ranges.integers(draw, low, high, endpoint, dtype)

    @_atomic
    def uniform(
        self, low: Operand = 0.0, high: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Values in [low, high), of any integer or real float dtype. Integer dtypes need whole bounds.

        Unlike NumPy's, it never rounds up to `high`.
        """
        dtype = _dtype("uniform", dtype, "biuf")
        draw = Draw(self._stream, "uniform", size)
        if dtype.kind == "f":
            return _draw_ranges.floats(draw, low, high, dtype)
        return _draw_ranges.integers(draw, low, high, False, dtype)

    @_atomic
    def _unscaled(self, distribution: str, size: Shape | None, dtype: DType, out: Array | None) -> Array:
        name = f"standard_{distribution}"
        dtype = _dtype(name, dtype)
        draw = Draw(self._stream, name, _size(name, size, dtype, out))
        return draw.run(draw.trace.value(_standard(draw, distribution, dtype), "draw", dtype), out)

    def standard_normal(
        self, size: Shape | None = None, dtype: DType = np.float64, out: Array | None = None
    ) -> Array:
        """Normal values with mean 0 and standard deviation 1."""
        return self._unscaled("normal", size, dtype, out)

    @_atomic
    def normal(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Normal values with mean `loc` and standard deviation `scale`.

        Unlike in NumPy, a NaN or infinite parameter, or a draw that overflows, is a ValueError.
        """
        dtype = _dtype("normal", dtype)
        draw, working = Draw(self._stream, "normal", size), working_type(dtype)
        centre = draw.parameter(loc, "loc", FINITE, working)
        width = draw.parameter(scale, "scale", NOT_NEGATIVE, working)
        value = _standard(draw, "normal", dtype) * width + centre
        return draw.run(draw.fitted(value, dtype, lambda: abs(centre) + NORMAL_BOUND * width))

    @_atomic
    def lognormal(
        self, mean: Operand = 0.0, sigma: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Values whose logarithm is normal, with this mean and standard deviation."""
        dtype = _dtype("lognormal", dtype)
        draw = Draw(self._stream, "lognormal", size)
        centre = draw.parameter(mean, "mean", FINITE, working_type(dtype))
        width = draw.parameter(sigma, "sigma", NOT_NEGATIVE, working_type(dtype))
        value = u.exp(_standard(draw, "normal", dtype) * width + centre)

        def bound() -> float:
            exponent = centre + NORMAL_BOUND * width + 1
            return math.exp(exponent) if exponent < 700 else math.inf

        return draw.run(draw.fitted(value, dtype, bound))

    def standard_exponential(
        self,
        size: Shape | None = None,
        dtype: DType = np.float64,
        method: Literal["zig", "inv"] = "zig",
        out: Array | None = None,
    ) -> Array:
        """Exponential values with mean 1.

        Unlike in NumPy, both values of `method` give the same draws, by inversion.
        """
        if method not in ("zig", "inv"):
            raise ValueError(f"standard_exponential: method must be 'zig' or 'inv', not {method!r}")
        return self._unscaled("exponential", size, dtype, out)

    @_atomic
    def exponential(
        self, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Exponential values with mean `scale`."""
        dtype = _dtype("exponential", dtype)
        draw = Draw(self._stream, "exponential", size)
        mean = draw.parameter(scale, "scale", NOT_NEGATIVE, working_type(dtype))
        value = _standard(draw, "exponential", dtype) * mean
        return draw.run(draw.fitted(value, dtype, lambda: EXPONENTIAL_BOUND * mean))

    @staticmethod
    def _gamma(draw: Draw, shape: Any, scale: Any, dtype: DType) -> Array:
        value = draw.sample("gamma", shape) * scale
        return draw.run(draw.fitted(value, _dtype(draw.name, dtype), lambda: (2 * shape + 200) * scale))

    @_atomic
    def standard_gamma(
        self, shape: Operand, size: Shape | None = None, dtype: DType = np.float64, out: Array | None = None
    ) -> Array:
        """Gamma values with mean and variance `shape`, by Marsaglia and Tsang's method."""
        name = "standard_gamma"
        draw = Draw(self._stream, name, _size(name, size, _dtype(name, dtype), out))
        # A pass that may fail must not write to `out`.
        values = self._gamma(draw, draw.parameter(shape, "shape", NOT_NEGATIVE), 1.0, dtype)
        return deliver(values, out, name)

    @_atomic
    def gamma(
        self, shape: Operand, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Gamma values with mean `shape * scale` and variance `shape * scale**2`."""
        draw = Draw(self._stream, "gamma", size)
        order = draw.parameter(shape, "shape", NOT_NEGATIVE)
        return self._gamma(draw, order, draw.parameter(scale, "scale", NOT_NEGATIVE), dtype)

    @_atomic
    def chisquare(self, df: Operand, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Chi-square values with `df` degrees of freedom."""
        draw = Draw(self._stream, "chisquare", size)
        half = _core.call_in_ieee_mode(operator.mul, draw.parameter(df, "df", POSITIVE), 0.5)
        return self._gamma(draw, half, 2.0, dtype)

    @_atomic
    def beta(self, a: Operand, b: Operand, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Beta values in [0, 1], with mean `a / (a + b)`."""
        dtype = _dtype("beta", dtype)
        draw = Draw(self._stream, "beta", size)
        value = draw.sample("beta", draw.parameter(a, "a", POSITIVE), draw.parameter(b, "b", POSITIVE))
        return draw.run(draw.trace.value(value, "draw", dtype))

    @_atomic
    def laplace(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Laplace (double exponential) values with mean `loc` and mean absolute deviation `scale`."""
        return _formulas.laplace(Draw(self._stream, "laplace", size), loc, scale, _dtype("laplace", dtype))

    @_atomic
    def logistic(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Logistic values with mean `loc` and standard deviation `scale * pi / sqrt(3)`."""
        return _formulas.logistic(Draw(self._stream, "logistic", size), loc, scale, _dtype("logistic", dtype))

    @_atomic
    def gumbel(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Gumbel values with mode `loc` and standard deviation `scale * pi / sqrt(6)`."""
        return _formulas.gumbel(Draw(self._stream, "gumbel", size), loc, scale, _dtype("gumbel", dtype))

    @_atomic
    def rayleigh(self, scale: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Rayleigh values with mode `scale`: the length of a pair of normals of that deviation."""
        return _formulas.rayleigh(Draw(self._stream, "rayleigh", size), scale, _dtype("rayleigh", dtype))

    @_atomic
    def weibull(self, a: Operand, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Weibull values: standard exponentials to the power `1 / a`. As in NumPy, `a = 0` gives 0."""
        return _formulas.weibull(Draw(self._stream, "weibull", size), a, _dtype("weibull", dtype))

    @_atomic
    def pareto(self, a: Operand, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Pareto II (Lomax) values, which start at 0. The chance of exceeding x is `(1 + x) ** -a`."""
        return _formulas.pareto(Draw(self._stream, "pareto", size), a, _dtype("pareto", dtype))

    @_atomic
    def power(self, a: Operand, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Values in [0, 1] with density `a * x ** (a - 1)`."""
        return _formulas.power(Draw(self._stream, "power", size), a, _dtype("power", dtype))

    @_atomic
    def triangular(
        self,
        left: Operand,
        mode: Operand,
        right: Operand,
        size: Shape | None = None,
        dtype: DType = np.float64,
    ) -> Array:
        """Values in [left, right], whose density rises in a line to `mode` and then falls."""
        return _formulas.triangular(
            Draw(self._stream, "triangular", size), left, mode, right, _dtype("triangular", dtype)
        )

    @_atomic
    def vonmises(
        self, mu: Operand, kappa: Operand, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Angles in [-pi, pi], with density proportional to `exp(kappa * cos(x - mu))`."""
        return _formulas.vonmises(Draw(self._stream, "vonmises", size), mu, kappa, _dtype("vonmises", dtype))

    @_atomic
    def standard_cauchy(
        self, size: Shape | None = None, dtype: DType = np.float64, out: Array | None = None
    ) -> Array:
        """Cauchy (Lorentz) values with median 0 and quartiles -1 and 1."""
        name = "standard_cauchy"
        dtype = _dtype(name, dtype)
        draw = Draw(self._stream, name, _size(name, size, dtype, out))
        return deliver(_formulas.standard_cauchy(draw, dtype), out, name)

    def _parts(
        self, name: str, size: Shape | None, **given: tuple[Operand, Domain]
    ) -> tuple[Parts, list[float | Array]]:
        parameters = [
            checked(self._stream, name, x, argument, domain) for argument, (x, domain) in given.items()
        ]
        return Parts(self._stream, name, size, *parameters), parameters

    @_atomic
    def standard_t(
        self, df: Operand, size: Shape | None = None, dtype: DType = np.float64, out: Array | None = None
    ) -> Array:
        """Student's t values with `df` degrees of freedom."""
        name = "standard_t"
        dtype = _dtype(name, dtype)
        parts, given = self._parts(name, _size(name, size, dtype, out), df=(df, POSITIVE))
        return deliver(_mixtures.standard_t(parts, given[0], dtype), out, name)

    @_atomic
    def f(
        self, dfnum: Operand, dfden: Operand, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """F values: the ratio of two chi-square values, each divided by its degrees of freedom."""
        parts, given = self._parts("f", size, dfnum=(dfnum, POSITIVE), dfden=(dfden, POSITIVE))
        return _mixtures.f(parts, given[0], given[1], None, _dtype("f", dtype))

    @_atomic
    def noncentral_chisquare(
        self, df: Operand, nonc: Operand, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Noncentral chi-square values, with mean `df + nonc`."""
        parts, given = self._parts(
            "noncentral_chisquare", size, df=(df, POSITIVE), nonc=(nonc, _NONCENTRALITY)
        )
        return _mixtures.noncentral_chisquare(
            parts, given[0], given[1], _dtype("noncentral_chisquare", dtype)
        )

    @_atomic
    def noncentral_f(
        self,
        dfnum: Operand,
        dfden: Operand,
        nonc: Operand,
        size: Shape | None = None,
        dtype: DType = np.float64,
    ) -> Array:
        """F values whose numerator is a noncentral chi-square."""
        parts, given = self._parts(
            "noncentral_f",
            size,
            dfnum=(dfnum, POSITIVE),
            dfden=(dfden, POSITIVE),
            nonc=(nonc, _NONCENTRALITY),
        )
        return _mixtures.f(parts, given[0], given[1], given[2], _dtype("noncentral_f", dtype))

    @_atomic
    def wald(
        self, mean: Operand, scale: Operand, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Wald (inverse Gaussian) values with this mean, and variance `mean**3 / scale`."""
        parts, given = self._parts("wald", size, mean=(mean, POSITIVE), scale=(scale, POSITIVE))
        return _mixtures.wald(parts, given[0], given[1], _dtype("wald", dtype))

    @_atomic
    def poisson(self, lam: Operand = 1.0, size: Shape | None = None, dtype: DType = np.int64) -> Array:
        """Poisson counts with mean `lam`, of any integer or real float dtype.

        `poisson(scene, dtype=uint16)` is an image with photon noise.
        """
        dtype = _dtype("poisson", dtype, "biuf")
        draw = Draw(self._stream, "poisson", size)
        mean = draw.parameter(lam, "lam", _RATE)
        value = draw.sample("poisson", mean)
        return draw.run(draw.fitted(value, dtype, lambda: mean + 40 * math.sqrt(mean) + 100))

    @_atomic
    def binomial(self, n: Operand, p: Operand, size: Shape | None = None, dtype: DType = np.int64) -> Array:
        """Successes in `n` trials of probability `p`, of any integer or real float dtype.

        An `n` that is not a whole number is a ValueError, where NumPy truncates it.
        """
        dtype = _dtype("binomial", dtype, "biuf")
        draw = Draw(self._stream, "binomial", size)
        trials, chance = _draw_ranges.trials(draw, n), draw.parameter(p, "p", PROBABILITY)
        return draw.run(draw.fitted(_draw_ranges.binomial(draw, trials, chance), dtype, lambda: trials))

    @_atomic
    def negative_binomial(
        self, n: Operand, p: Operand, size: Shape | None = None, dtype: DType = np.int64
    ) -> Array:
        """Failures before success number `n`, in trials of probability `p`. `n` need not be whole."""
        parts, given = self._parts("negative_binomial", size, n=(n, POSITIVE), p=(p, _formulas.ABOVE_0_TO_1))
        return _mixtures.negative_binomial(
            parts, given[0], given[1], _dtype("negative_binomial", dtype, "biuf")
        )

    @_atomic
    def geometric(self, p: Operand, size: Shape | None = None, dtype: DType = np.int64) -> Array:
        """Trials up to and including the first success, each of probability `p`.

        A count that the dtype cannot hold is a ValueError, where NumPy gives the largest int64.
        """
        return _formulas.geometric(
            Draw(self._stream, "geometric", size), p, _dtype("geometric", dtype, "biuf")
        )

    @_atomic
    def hypergeometric(
        self,
        ngood: Operand,
        nbad: Operand,
        nsample: Operand,
        size: Shape | None = None,
        dtype: DType = np.int64,
    ) -> Array:
        """Good items among `nsample` that are taken without replacement from `ngood` good and `nbad` bad."""
        return _formulas.hypergeometric(
            Draw(self._stream, "hypergeometric", size),
            ngood,
            nbad,
            nsample,
            _dtype("hypergeometric", dtype, "biuf"),
        )

    @_atomic
    def logseries(self, p: Operand, size: Shape | None = None, dtype: DType = np.int64) -> Array:
        """Counts k from 1 on, with probability proportional to `p**k / k`."""
        parts, given = self._parts("logseries", size, p=(p, _BELOW_1))
        return _mixtures.logseries(parts, given[0], _dtype("logseries", dtype, "biuf"))

    @_atomic
    def zipf(self, a: Operand, size: Shape | None = None, dtype: DType = np.int64) -> Array:
        """Counts k from 1 on, with probability proportional to `k ** -a`.

        A count that the dtype cannot hold is a ValueError, where NumPy cuts off the tail and draws again.
        With `a = 1.3`, two counts in a million are beyond int64.
        """
        return _formulas.zipf(Draw(self._stream, "zipf", size), a, _dtype("zipf", dtype, "biuf"))

    @_atomic
    def dirichlet(self, alpha: Vector, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Vectors that add up to 1, along a new last axis, with mean `alpha / sum(alpha)`."""
        return _vectors.dirichlet(self._stream, alpha, size, _dtype("dirichlet", dtype))

    @_atomic
    def multinomial(
        self, n: Operand, pvals: Vector, size: Shape | None = None, dtype: DType = np.int64
    ) -> Array:
        """How often each outcome comes up in `n` trials, along a new last axis.

        `pvals` must add up to 1 along its last axis, where NumPy gives the last outcome whatever is left.
        """
        return _vectors.multinomial(self._stream, n, pvals, size, _dtype("multinomial", dtype, "biuf"))

    @_atomic
    def multivariate_hypergeometric(
        self,
        colors: Vector,
        nsample: Operand,
        size: Shape | None = None,
        method: Literal["marginals", "count"] = "marginals",
        dtype: DType = np.int64,
    ) -> Array:
        """Items of each kind among `nsample` that are taken without replacement, along a new last axis.

        `colors` is the number of each. Unlike in NumPy, both values of `method` give the same draws.
        """
        name = "multivariate_hypergeometric"
        require_choice(name, method, "method", "marginals", "count")
        return _vectors.multivariate_hypergeometric(
            self._stream, colors, nsample, size, _dtype(name, dtype, "biuf")
        )

    @_atomic
    def multivariate_normal(
        self,
        mean: Vector,
        cov: Vector,
        size: Shape | None = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
        dtype: DType = np.float64,
    ) -> Array:
        """Normal vectors, along a new last axis, with this mean and covariance matrix, which may be singular.

        Unlike in NumPy, a `cov` that is not symmetric and positive semidefinite within `tol` is a ValueError
        whatever `check_valid` says, and every `method` gives the same draws, by pivoted Cholesky.
        """
        name = "multivariate_normal"
        require_choice(name, check_valid, "check_valid", "warn", "raise", "ignore")
        require_choice(name, method, "method", "svd", "eigh", "cholesky")
        return _vectors.multivariate_normal(self._stream, mean, cov, size, tol, _dtype(name, dtype))

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes, on the host. For a device array, use `integers(256, size=length, dtype=uint8)`."""
        if (count := host_integer(length, "bytes", "length")) < 0:
            raise ValueError(f"bytes: length cannot be negative, got {count}")
        return self.integers(256, size=count, dtype=np.uint8).get().tobytes()

    def _population(
        self, name: str, argument: str, x: int | Array, axis: int
    ) -> tuple[Array | None, int, int]:
        """The items, or None for a range; how many there are; and the axis that they lie along."""
        x = admit(x, name, argument, self.device)
        if isinstance(x, Array) and x.ndim:
            Trace(name, (), self.device).value(x, argument)
            axis = normalize_axis_index(axis, x.ndim, name)
            return x, x.shape[axis], axis
        count = Draw(self._stream, name).operand(x, argument)
        if not isinstance(count, int):
            raise TypeError(
                f"{name}: argument '{argument}' must be an integer or an array with an axis, not {count}"
            )
        if not 0 <= count <= 2**63:
            raise ValueError(f"{name}: {argument} must be from 0 to 2**63, got {count}")
        return None, count, normalize_axis_index(axis, 1, name)

    def _picked(
        self, name: str, items: Array | None, places: Array, axis: int, count: int, dtype: DType | None
    ) -> Array:
        if items is not None:
            if dtype is not None and _core.native_dtype(dtype) != items.dtype:
                raise TypeError(f"{name}: items keep their dtype, {items.dtype}: use astype for another")
            return take(items, places, axis)
        dtype = _dtype(name, np.int64 if dtype is None else dtype, "biu")
        if count - 1 > integer_limits(dtype)[1]:
            raise ValueError(f"{name}: {dtype} cannot hold the range 0 to {count - 1}")
        with unchecked_integers():
            return places.astype(dtype, copy=False)

    @_atomic
    def choice(
        self,
        a: int | Array,
        size: Shape | None = None,
        replace: bool = True,
        p: "Vector | None" = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        dtype: DType | None = None,
    ) -> Array:
        """A random sample along an axis of `a`, or of the integers below it, with probabilities `p`.

        `dtype` is that of the integers. Unlike in NumPy, the order is random whatever `shuffle` says.
        """
        draw = Draw(self._stream, "choice", size)
        items, count, axis = self._population("choice", "a", a, axis)
        places = _draw_places.chosen(self._stream, count, math.prod(draw.trace.shape), replace, p)
        return self._picked("choice", items, places.reshape(draw.trace.shape), axis, count, dtype)

    @_atomic
    def permutation(self, x: int | Array, axis: int = 0, *, dtype: DType | None = None) -> Array:
        """A copy of `x` in random order along an axis, or the integers below it, of `dtype`."""
        items, count, axis = self._population("permutation", "x", x, axis)
        places = _draw_places.order(self._stream, "permutation", count)
        return self._picked("permutation", items, places, axis, count, dtype)

    @_atomic
    def permuted(self, x: Array, *, axis: int | None = None, out: Array | None = None) -> Array:
        """A copy of `x` with each line along an axis in a random order of its own, or with all its elements
        in random order. `out` may be `x`."""
        name = "permuted"
        x = require_array(admit(x, name, "x", self.device), name, "x")
        Trace(name, (), self.device).value(x, "x")
        _size(name, x.shape, x.dtype, out)
        if axis is None:
            return deliver(
                take(x, _draw_places.order(self._stream, name, x.size)).reshape(x.shape), out, name
            )
        axis = normalize_axis_index(host_integer(axis, name, "axis"), x.ndim, name)
        places = _draw_places.order(self._stream, name, moveaxis(x, axis, -1).shape)
        return deliver(take_along_axis(x, moveaxis(places, -1, axis), axis), out, name)

    @_atomic
    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Put `x` in random order along an axis, in place: the order that `permutation` would give."""
        if not require_target(x, "shuffle", "x").ndim:
            raise TypeError("shuffle: a 0-d array has no axis to shuffle")
        if not x.flags.writeable:
            raise ValueError("shuffle: the array is read-only")
        _, count, axis = self._population("shuffle", "x", x, axis)
        x[...] = take(x, _draw_places.order(self._stream, "shuffle", count), axis)


def default_rng(seed: "Seed | Generator" = None, *, device: str | None = None) -> Generator:
    """Make a generator of random numbers.

    Unlike NumPy's, it draws on a device, and its stream is Philox4x32-10: a seed gives the same numbers on
    every device, but not NumPy's numbers.

    Parameters
    ----------
    seed : int, sequence of int, SeedSequence or Generator, optional
        By default, fresh entropy. A generator is returned as it is.
    device : str, optional
        Where the numbers appear. By default, the default device.

    Returns
    -------
    Generator

    Examples
    --------
    >>> one, other = ib.random.default_rng(7), ib.random.default_rng(7)
    >>> one.random(2).tolist() + one.random(3).tolist() == other.random(5).tolist()
    True
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and resolve(device) != seed.device:
        raise ValueError(f"default_rng: that generator draws on {seed.device}, not on {device}")
    return seed
