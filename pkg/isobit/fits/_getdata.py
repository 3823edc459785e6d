"""One image, from a file to a device."""

from typing import Any, Literal, overload

from .. import _core
from .._core import Array
from .._devices import resolve
from .._typing import DType
from ._boxes import parse_section, shape_of
from ._extra import Header
from ._hdus import Ext
from ._images import allocate, find_image
from ._loading import load, warn_of_blanks
from ._scaling import Scaling


def _describe_result(header: Header, scaling: Scaling) -> Header:
    """As in astropy, the cards that made floats of the data are gone, so that nothing applies them twice."""
    if (scaling.scale, scaling.zero) != (1, 0) and scaling.dtype.kind == "f":
        for keyword in ("BSCALE", "BZERO", "BLANK"):
            header.remove(keyword, ignore_missing=True, remove_all=True)
        header["BITPIX"] = -8 * scaling.dtype.itemsize
    return header


@overload
def getdata(
    path_or_hdu: Any,
    ext: Ext = None,
    *,
    header: Literal[False] = False,
    section: Any = None,
    dtype: DType | None = None,
    device: str | None = None,
) -> Array: ...
@overload
def getdata(
    path_or_hdu: Any,
    ext: Ext = None,
    *,
    header: Literal[True],
    section: Any = None,
    dtype: DType | None = None,
    device: str | None = None,
) -> tuple[Array, Header]: ...
def getdata(
    path_or_hdu: Any,
    ext: Ext = None,
    *,
    header: bool = False,
    section: Any = None,
    dtype: DType | None = None,
    device: str | None = None,
) -> Array | tuple[Array, Header]:
    """An image with astropy's values and dtype, from a path, a file object, an HDUList or an HDU.

    `ext` is a number, a name or (name, version); None tries HDU 0, then HDU 1. With `header`, astropy's
    Header follows the array. `section` reads only a part: integers and slices, as in `np.s_[100:200, ::2]`.
    `dtype` casts the scaled values.

    BLANK pixels are NaN. Unsigned and signed-byte images keep their dtype and warn of any, unless `dtype`
    is a float.
    """
    device = resolve(device)
    image, cards = find_image(path_or_hdu, ext)
    box, flips, shape = parse_section(section, image.pixels.shape, image.name)
    dtype = _core.native_dtype(image.scaling.dtype if dtype is None else dtype)
    out = allocate(image.name, shape, dtype, device)
    warn_of_blanks(load([(image, out.reshape(shape_of(box))[flips])], box))
    return (out, _describe_result(cards, image.scaling)) if header else out
