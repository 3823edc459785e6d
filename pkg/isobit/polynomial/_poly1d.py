"""`poly1d`, and the functions that take one or its coefficients, which start with the highest power."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import as_array, host_array, host_integer
from .._arrays.axes import with_ndim
from .._arrays.conversion import asarray
from .._arrays.creation import arange, ones, zeros
from .._arrays.joining import concatenate
from .._core import Array, Traced
from .._indexing.trimming import trim_zeros
from .._math.elementwise import horner
from .._typing import Operand
from ..linalg._convolution import convolve
from ..linalg._decompositions import eigvals
from ..linalg._stacks import in_double, real_dtype, result_dtype
from ._roots import roots_of, with_roots

# The coefficients that one program has room for. Integers take more steps, to count overflows.
_MOST_FLOATS, _MOST_INTEGERS = 24, 14


def _coefficients(name: str, **given: Any) -> list[Array]:
    arrays = as_arrays(name, {key: p.coeffs if isinstance(p, poly1d) else p for key, p in given.items()})
    for key, c in zip(given, arrays, strict=True):
        if c.ndim > 1:
            raise ValueError(f"{name}: '{key}' must be a vector of coefficients, but has shape {c.shape}")
    return [with_ndim(c, 1) for c in arrays]


def _like(c: Array, *given: Any) -> Any:
    """A poly1d if any argument was one."""
    return poly1d(c) if any(isinstance(p, poly1d) for p in given) else c


def _trimmed(c: Array) -> Array:
    """Without leading zeros, except that 0 keeps one."""
    return kept if len(kept := trim_zeros(c, "f")) else zeros(1, c.dtype, device=c.device)


def _padded(c: Array, length: int) -> Array:
    return concatenate([zeros(length - len(c), c.dtype, device=c.device), c]) if length > len(c) else c


def _termwise(name: str, op: Callable[[Array, Array], Array], a1: Any, a2: Any) -> Any:
    a, b = _coefficients(name, a1=a1, a2=a2)
    return _like(op(_padded(a, len(b)), _padded(b, len(a))), a1, a2)


class poly1d:
    """A polynomial on a device, with NumPy's arithmetic, calculus and printing. Call it to evaluate it.

    `c_or_r` is anything that `asarray` takes: the coefficients from the highest power down, or with `r` the
    roots. `p[k]` is the coefficient of the k-th power.

    Examples
    --------
    >>> p = ib.poly1d([1, -2]) ** 2
    >>> p.coeffs.tolist(), p(ib.arange(3)).tolist(), p.deriv().roots.tolist()
    ([1, -4, 4], [4, 1, 0], [2.0])
    """

    __hash__ = None  # type: ignore[assignment]
    __array_ufunc__ = None  # so that a NumPy scalar leaves its operators to this class

    def __init__(
        self, c_or_r: Any, r: bool = False, variable: str | None = None, *, device: str | None = None
    ) -> None:
        if isinstance(c_or_r, poly1d | np.poly1d):
            c_or_r, r, variable = c_or_r.coeffs, False, variable or c_or_r.variable
        given = asarray(c_or_r, device=device)
        (c,) = _coefficients("poly1d", c_or_r=poly(given) if r else given)
        self._coeffs, self._variable = _trimmed(c), variable or "x"

    @property
    def coeffs(self) -> Array:
        """The coefficients, from the highest power down."""
        return self._coeffs

    @coeffs.setter
    def coeffs(self, value: Array) -> None:
        if value is not self._coeffs:  # `p.coeffs *= 2` assigns the same array
            raise AttributeError("poly1d: the coefficients can be changed, but not replaced")

    @property
    def variable(self) -> str:
        """The name that printing gives the variable."""
        return self._variable

    @property
    def order(self) -> int:
        """The degree."""
        return len(self._coeffs) - 1

    @property
    def roots(self) -> Array:
        """The points where the polynomial is 0."""
        return roots(self)

    c = coef = coefficients = coeffs
    o, r = order, roots

    def deriv(self, m: int = 1) -> Any:
        """The `m`-th derivative."""
        return polyder(self, m)

    def integ(self, m: int = 1, k: Any = 0) -> Any:
        """The `m`-th antiderivative, with the constants of integration `k`."""
        return polyint(self, m, k)

    def get(self) -> np.poly1d:
        """A copy on the host, as NumPy's poly1d."""
        return np.poly1d(self._coeffs.get(), variable=self._variable)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self._coeffs, dtype, copy=copy)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        others = [cls for cls in types if cls is not poly1d]
        return self._coeffs.__array_function__(function, others, args, kwargs)

    def __repr__(self) -> str:
        return repr(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __call__(self, val: Any) -> Any:
        return polyval(self, val)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self._coeffs)

    def __getitem__(self, power: int) -> Array:
        power, c = host_integer(power, "poly1d", "power"), self._coeffs
        return c[-1 - power] if 0 <= power < len(c) else zeros(1, c.dtype, device=c.device)[0]

    def __setitem__(self, power: int, value: Any) -> None:
        if (power := host_integer(power, "poly1d", "power")) < 0:
            raise ValueError(f"poly1d: a power must not be negative, but is {power}")
        c = _padded(self._coeffs, power + 1)
        if c.dtype.kind in "biu" and np.result_type(c.dtype, getattr(value, "dtype", value)).kind == "f":
            raise TypeError(f"poly1d: coefficients of {c.dtype} cannot take a float: make them floats first")
        c[-1 - power] = value
        self._coeffs = c

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, poly1d):
            return NotImplemented
        return self.order == other.order and bool((self._coeffs == other._coeffs).all().item())

    def __pos__(self) -> Any:
        return self

    def __neg__(self) -> Any:
        return poly1d(-self._coeffs)

    def __add__(self, other: Any) -> Any:
        return polyadd(self, other)

    def __radd__(self, other: Any) -> Any:
        return polyadd(other, self)

    def __sub__(self, other: Any) -> Any:
        return polysub(self, other)

    def __rsub__(self, other: Any) -> Any:
        return polysub(other, self)

    def __mul__(self, other: Any) -> Any:
        return poly1d(self._coeffs * other) if _is_scalar(other) else polymul(self, other)

    def __rmul__(self, other: Any) -> Any:
        return self * other

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self._coeffs / other) if _is_scalar(other) else polydiv(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return polydiv(other, self)

    def __pow__(self, exponent: Any) -> Any:
        if not np.isscalar(exponent) or (count := int(exponent)) != exponent or count < 0:  # type: ignore[arg-type]
            raise ValueError(f"poly1d: an exponent must be a whole number from 0 up, not {exponent!r}")
        result = ones(1, int, device=self._coeffs.device)
        for _ in range(operator.index(exponent)):  # type: ignore[arg-type]
            result = convolve(result, self._coeffs)
        return poly1d(result)


def _is_scalar(value: Any) -> bool:
    return np.isscalar(value) or getattr(value, "ndim", None) == 0


def polyval(p: Any, x: Operand) -> Any:
    """The polynomial with coefficients `p`, highest power first, at `x`, by Horner's rule.

    A vector `p` may be on the host. Further axes, as `polyfit` gives for a stack, broadcast against `x`. A
    poly1d as `x` gives the composition. Unlike in NumPy, an integer result that does not fit is an
    IntegerOverflowError.
    """
    given: Any = x
    result: Any
    c: Any = (
        p.coeffs if isinstance(p, poly1d) else p if isinstance(p, Array) else host_array(p, "polyval", "p")
    )
    if not c.ndim:
        raise TypeError("polyval: `p` must be a sequence of coefficients, not a scalar")
    if isinstance(given, poly1d):
        result = poly1d(zeros(1, np.result_type(given.coeffs.dtype, 0), device=given.coeffs.device))
    else:
        if isinstance(p, poly1d) and not isinstance(given, Traced):
            given = array_on(p.coeffs.device, x, "polyval", "x")
        is_float = c.dtype.kind in "fc" or np.dtype(getattr(given, "dtype", int)).kind in "fc"
        most = _MOST_FLOATS if is_float else _MOST_INTEGERS
        if isinstance(given, Traced) or (c.ndim == 1 and len(c) <= most):
            return horner(c, given)
        if c.ndim == 1:
            given = as_array(given, "polyval", "x")
            c = asarray(c, device=given.device)
        c, given = as_arrays("polyval", {"p": c, "x": given})
        result = zeros(given.shape, given.dtype, device=given.device)
    for coefficient in c:
        result = result * given + coefficient
    return result


def polyadd(a1: Operand | poly1d, a2: Operand | poly1d) -> Any:
    """The sum of two polynomials."""
    return _termwise("polyadd", operator.add, a1, a2)


def polysub(a1: Operand | poly1d, a2: Operand | poly1d) -> Any:
    """The difference of two polynomials."""
    return _termwise("polysub", operator.sub, a1, a2)


def polymul(a1: Operand | poly1d, a2: Operand | poly1d) -> Any:
    """The product of two polynomials, as exact as `convolve`."""
    a, b = _coefficients("polymul", a1=a1, a2=a2)
    return _like(convolve(_trimmed(a), _trimmed(b)), a1, a2)


def polydiv(u: Operand | poly1d, v: Operand | poly1d) -> tuple[Any, Any]:
    """The quotient and the remainder of two polynomials, by long division in double precision.

    Unlike in NumPy, the remainder loses only the leading terms that are 0, and not all those under 1e-8.
    """
    a, b = _coefficients("polydiv", u=u, v=v)
    dtype = np.result_type(*(c.dtype if c.dtype.kind in "fc" else np.float64 for c in (a, b)))
    if not len(b := in_double(trim_zeros(b, "f"), "polydiv")):
        raise ZeroDivisionError("polydiv: the divisor is 0")
    work, count = in_double(a, "polydiv", dtype).copy(), max(len(a) - len(b) + 1, 0)
    for k in range(count):  # the quotient takes the place of the terms that it removes
        work[k] /= b[0]
        work[k + 1 : k + len(b)] -= work[k] * b[1:]
    quotient, remainder = _padded(work[:count], 1), _trimmed(work[count:])
    return _like(quotient.astype(dtype), u, v), _like(remainder.astype(dtype), u, v)


def _order(name: str, m: int) -> int:
    if (m := host_integer(m, name, "m")) < 0:
        raise ValueError(f"{name}: the order `m` must not be negative, but is {m}")
    return m


def polyder(p: Operand | poly1d, m: int = 1) -> Any:
    """The `m`-th derivative of a polynomial."""
    (c,) = _coefficients("polyder", p=p)
    for _ in range(min(_order("polyder", m), len(c))):
        c = c[:-1] * arange(len(c) - 1, 0, -1, device=c.device)
    return _like(c, p)


def polyint(p: Operand | poly1d, m: int = 1, k: Any = None) -> Any:
    """The `m`-th antiderivative of a polynomial. `k` has the constant of each integration, or one for all."""
    (c,), m = _coefficients("polyint", p=p), _order("polyint", m)
    constants = host_array(0.0 if k is None else k, "polyint", "k")
    if constants.ndim > 1 or (constants.size < m and constants.size != 1):
        raise ValueError(f"polyint: `k` must be a scalar or {m} constants, but has shape {constants.shape}")
    if not m:
        return _like(c, p)
    result = zeros(len(c) + m, np.result_type(np.float64, c.dtype, constants.dtype), device=c.device)
    result[: len(c)], result[len(c) :] = c, asarray(constants.reshape(-1)[:m], device=c.device)
    for length in range(len(c), len(result)):
        result[:length] /= arange(length, 0, -1, device=c.device)
    return _like(result, p)


def roots(p: Operand | poly1d) -> Array:
    """The roots of a polynomial, with any zeros last. They are real if the coefficients and all of them are.

    They start as eigenvalues of the companion matrix, so their last bits depend on the device. Unlike in
    NumPy, each is then refined in twice the precision, so that small roots beside large ones are right, and
    so are close ones. Roots whose error cannot be bounded by 1% are a LinAlgError.
    """
    return roots_of(*_coefficients("roots", p=p))


def poly(seq_of_zeros: Operand) -> Array:
    """The coefficients of the monic polynomial with these roots, or a square matrix's characteristic one.

    They are real if the roots come in conjugate pairs.
    """
    x = with_ndim(as_array(seq_of_zeros, "poly", "seq_of_zeros"), 1)
    if x.ndim > 2 or (x.ndim == 2 and not 0 < x.shape[0] == x.shape[1]):
        raise ValueError(f"poly: needs a vector of roots or a square matrix, not shape {x.shape}")
    if not x.size:
        return ones((), device=x.device)
    c = with_roots(x if x.ndim == 1 else eigvals(in_double(x, "poly")))
    dtype = np.dtype(np.float64) if x.dtype == np.float16 else result_dtype(x)
    return c.astype(dtype) if dtype.kind == c.dtype.kind else c.real.astype(real_dtype(dtype))
