"""The public transforms, with the signatures of `numpy.fft`."""

from .._core import Array
from . import _fourier
from ._fourier import Axes, Lengths, Norm


def fft(
    a: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The discrete Fourier transform, along one axis.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_one("fft", a, n, axis, norm, out, precise, reproducible)


def fft2(
    a: Array,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The discrete Fourier transform, along two axes.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("fft2", a, s, axes, norm, out, precise, reproducible)


def fftn(
    a: Array,
    s: Lengths = None,
    axes: Axes = None,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The discrete Fourier transform, along any axes: all by default.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("fftn", a, s, axes, norm, out, precise, reproducible)


def ifft(
    a: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `fft`, along one axis.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_one("ifft", a, n, axis, norm, out, precise, reproducible)


def ifft2(
    a: Array,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `fft2`, along two axes.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("ifft2", a, s, axes, norm, out, precise, reproducible)


def ifftn(
    a: Array,
    s: Lengths = None,
    axes: Axes = None,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `fftn`, along any axes: all by default.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("ifftn", a, s, axes, norm, out, precise, reproducible)


def rfft(
    a: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The non-negative frequencies of real data's transform, along one axis.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_one("rfft", a, n, axis, norm, out, precise, reproducible)


def rfft2(
    a: Array,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The non-negative frequencies of real data's transform, along two axes.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("rfft2", a, s, axes, norm, out, precise, reproducible)


def rfftn(
    a: Array,
    s: Lengths = None,
    axes: Axes = None,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The non-negative frequencies of real data's transform, along any axes: all by default.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("rfftn", a, s, axes, norm, out, precise, reproducible)


def irfft(
    a: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `rfft`, along one axis. Give `n` to get an odd length back.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once. Unlike in NumPy, float16 gives float32.
    """
    return _fourier.along_one("irfft", a, n, axis, norm, out, precise, reproducible)


def irfft2(
    a: Array,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `rfft2`, along two axes. Give `s` to get an odd length back.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("irfft2", a, s, axes, norm, out, precise, reproducible)


def irfftn(
    a: Array,
    s: Lengths = None,
    axes: Axes = None,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `rfftn`, along any axes: all by default. Give `s` to get an odd length back.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_many("irfftn", a, s, axes, norm, out, precise, reproducible)


def hfft(
    a: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The real transform of a Hermitian signal, given its first half. Give `n` for an odd length.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once. Unlike in NumPy, float16 gives float32.
    """
    return _fourier.along_one("hfft", a, n, axis, norm, out, precise, reproducible)


def ihfft(
    a: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Array | None = None,
    *,
    precise: bool = False,
    reproducible: bool = False,
) -> Array:
    """The inverse of `hfft`: the first half of the Hermitian signal with this real spectrum.

    The last bits may differ between devices, by at most `error_bound`. Beyond NumPy's arguments,
    `reproducible=True` gives the same bits on every device, and `precise=True` computes single precision in
    double and rounds it once.
    """
    return _fourier.along_one("ihfft", a, n, axis, norm, out, precise, reproducible)
