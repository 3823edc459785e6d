"""Binary morphology: minimum and maximum filters of bools, repeated."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _ufuncs as u
from ..._arguments.operands import host_array, host_integer, host_number, require_array, require_real
from ..._arrays.conversion import asarray
from ..._arrays.creation import full
from ..._core import Array, Trace
from ..._tracing.passes import anywhere
from .._conventions import Axes, Output, chosen_axes, deliver_output
from .._measurement.regions import Regions, offsets_of
from .._structures import generate_binary_structure
from .._windows import Extent, Integers, integers_for_each, shape_of
from .extremes import Filter, extreme_filter
from .footprints import Element, Footprint, flat_footprint, real_image

_STEPS_A_WAIT = 16  # at most, between two looks at whether anything still changes
_MOST_LINKS = 125  # pixels of an element by which it is worth labelling regions


def _foreground(image: Array, function: str) -> Array:
    trace = Trace(function)
    value = trace.value(image, "input")
    return trace.evaluate(abs(value) > 0 if image.dtype.kind == "f" else u.logical_and(value, value), True)


def _differ(a: Array, b: Array, function: str) -> bool:
    trace = Trace(function)
    return anywhere(trace.value(a, "input") != trace.value(b, "input"))


def _repeated(step: Filter, image: Array, iterations: int, function: str) -> Array:
    """After so many steps or, if that is below 1, once nothing changes.

    An element without its centre can make the image cycle instead. Brent's method finds that out, from one
    earlier image that is replaced at doubling intervals.
    """
    done, landmark = 0, None
    for look in itertools.count(1):
        steps = min(max(done, 4), _STEPS_A_WAIT)
        for _ in range(steps if iterations < 1 else min(steps, iterations - done)):
            previous, image, done = image, step(image), done + 1
        if done == iterations or not _differ(image, previous, function):
            break
        if landmark is not None and not _differ(image, landmark[0], function):
            if iterations < 1:
                raise ValueError(
                    f"{function}: with this `structure` the image never settles: give `iterations`"
                )
            iterations = done + (iterations - done) % (done - landmark[1])
        if look >= 8 and look.bit_count() == 1:
            landmark = image, done
    return image


def _as_links(element: Footprint) -> NDArray[np.bool_] | None:
    """The element, if it is small, holds its pixel and is symmetric about it."""
    if element.pixels > _MOST_LINKS or any(e.size != 2 * e.before + 1 for e in element.window):
        return None
    links = np.ones(shape_of(element.window), bool) if element.mask is None else element.mask
    return links if links.flat[links.size // 2] and np.array_equal(links, np.flip(links)) else None


def _flooded(seeds: Array, mask: Array | None, links: NDArray[np.bool_], function: str) -> Array:
    """The seeds, and every region of the mask that holds one. No winding of a region makes it slower."""
    regions = Regions(
        full(seeds.shape, True, device=seeds.device) if mask is None else mask, offsets_of(links), function
    )
    regions.keep_those_with(1, seeds)
    return u.logical_or(regions.labels()[0], seeds)


def _box_of_steps(shape: tuple[int, ...], box: Footprint, iterations: int) -> Footprint:
    """The box whose one step equals so many of a smaller one."""
    window = []
    for length, extent in zip(shape, box.window, strict=True):
        steps = iterations if iterations > 0 else length
        before, after = (min(steps * reach, length) for reach in (extent.before, extent.reversed().before))
        window.append(Extent(before + 1 + after, before, extent.boundary))
    return Footprint(tuple(window))


def _spread(
    value: bool,
    image: Array,
    element: Footprint,
    iterations: int,
    mask: Array | None,
    border: bool,
    function: str,
) -> Array:
    """Dilation spreads True, and erosion False. The image and the mask are dense bools."""
    if value:
        element = element.reversed()
    if element.mask is None and mask is None:
        element, iterations = _box_of_steps(image.shape, element, iterations), 1
    if not element.pixels:
        unmasked = full(image.shape, not value, device=image.device)
        return unmasked if mask is None else u.where(mask, unmasked, image)
    extreme = extreme_filter(image, element, border, value, function)

    def step(image: Array) -> Array:
        return extreme(image) if mask is None else u.where(mask, extreme(image), image)

    if iterations < 1 and image.size > 1 and (links := _as_links(element)) is not None:
        seeds = step(image)  # the only step in which the border, and pixels outside the mask, take effect
        return _flooded(seeds, mask, links, function) if value else ~_flooded(~seeds, mask, links, function)
    return _repeated(step, image, iterations, function)


def apply_element(
    function: str,
    spreads: tuple[bool, ...],
    input: Array,
    structure: Element,
    iterations: int,
    mask: Array | None,
    output: Output,
    border_value: float,
    origin: Integers,
    axes: Axes,
) -> Array:
    """Dilates for each True of `spreads` and erodes for each False. The other arguments are SciPy's."""
    image = real_image(input, output, function)
    chosen = chosen_axes(axes, image.ndim, function)
    if structure is None:
        structure = generate_binary_structure(len(chosen), 1)
    element = flat_footprint(structure, origin, "constant", chosen, image.ndim, function, "structure")
    iterations = _iterations(iterations, function)
    border = host_number(border_value, function, "border_value")
    if mask is not None:
        mask = require_real(require_array(mask, function, "mask"), function, "mask")
        if mask.device != image.device:
            raise TypeError(f"{function}: argument 'mask' is on {mask.device}, not on {image.device}")
        if mask.shape != image.shape:
            raise ValueError(f"{function}: `mask` has shape {mask.shape}, but the image has {image.shape}")
        mask = _foreground(mask, function)
    image = _foreground(image, function)
    for value in spreads:
        image = _spread(value, image, element, iterations, mask, border != 0 and border == border, function)
    return deliver_output(image, output, function)


def _iterations(value: Any, function: str) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{function}: `iterations` must be an integer, but is {value!r}")
    return host_integer(value, function, "iterations")


def binary_erosion(
    input: Array,
    structure: Element = None,
    iterations: int = 1,
    mask: Array | None = None,
    output: Output = None,
    border_value: float = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Keep the pixels at which a structuring element lies wholly in the foreground.

    Parameters
    ----------
    input : Array
        Real values. Those that are neither 0 nor NaN are the foreground.
    structure : array_like, optional
        The structuring element: its pixels that are not 0. By default a cross, 3 pixels wide.
    iterations : int
        How often to apply it. Below 1, until nothing changes.
    mask : Array, optional
        Of the image's shape. Only pixels in its foreground may change.
    output : Array or dtype, optional
        Where to put the result, or its dtype. By default, bool.
    border_value : int
        Whether what lies beyond the edges is foreground.
    origin, axes
        As for `minimum_filter`.
    brute_force : bool
        Has no effect. In SciPy it chooses between two methods with the same result.

    Returns
    -------
    Array
        Bools with the shape of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.binary_erosion(ib.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0]), output=int).tolist()
    [0, 0, 1, 0, 0, 0, 0, 0, 0]
    """
    name = "binary_erosion"
    return apply_element(
        name, (False,), input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_dilation(
    input: Array,
    structure: Element = None,
    iterations: int = 1,
    mask: Array | None = None,
    output: Output = None,
    border_value: float = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Put a copy of a structuring element at each pixel of the foreground.

    Parameters
    ----------
    input, structure, iterations, mask, output, border_value, origin, brute_force, axes
        As for `binary_erosion`.

    Returns
    -------
    Array
        Bools with the shape of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.binary_dilation(ib.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0]), output=int).tolist()
    [1, 1, 1, 1, 1, 1, 1, 0, 0]
    """
    name = "binary_dilation"
    return apply_element(
        name, (True,), input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_opening(
    input: Array,
    structure: Element = None,
    iterations: int = 1,
    output: Output = None,
    origin: Integers = 0,
    mask: Array | None = None,
    border_value: float = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Erode and then dilate, which removes what the structuring element does not fit into.

    Parameters
    ----------
    input, structure, iterations, mask, output, border_value, origin, brute_force, axes
        As for `binary_erosion`.

    Returns
    -------
    Array
        Bools with the shape of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.binary_opening(ib.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0]), output=int).tolist()
    [0, 1, 1, 1, 0, 0, 0, 0, 0]
    """
    name = "binary_opening"
    return apply_element(
        name, (False, True), input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_closing(
    input: Array,
    structure: Element = None,
    iterations: int = 1,
    output: Output = None,
    origin: Integers = 0,
    mask: Array | None = None,
    border_value: float = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Dilate and then erode, which fills the gaps that the structuring element does not fit into.

    Parameters
    ----------
    input, structure, iterations, mask, output, border_value, origin, brute_force, axes
        As for `binary_erosion`.

    Returns
    -------
    Array
        Bools with the shape of `input`, unless `output` says otherwise.

    Examples
    --------
    >>> ib.image.binary_closing(ib.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0]), output=int).tolist()
    [0, 1, 1, 1, 1, 1, 0, 0, 0]
    """
    name = "binary_closing"
    return apply_element(
        name, (True, False), input, structure, iterations, mask, output, border_value, origin, axes
    )


def iterate_structure(
    structure: ArrayLike | Array, iterations: int, origin: Integers | None = None
) -> NDArray[np.bool_] | tuple[NDArray[np.bool_], list[int]]:
    """A structuring element dilated by itself, so that one step with it does as much as several.

    Parameters
    ----------
    structure : array_like
        The element: its pixels that are not 0.
    iterations : int
        The number of steps.
    origin : int or sequence of int, optional
        The element's origin.

    Returns
    -------
    structure : numpy.ndarray
        Bools on the host, where the functions that take a structure need them.
    origin : list of int
        The new element's origin, if one was given.

    Examples
    --------
    >>> ib.image.iterate_structure([1, 0, 1], 2).tolist()
    [True, False, True, False, True]
    """
    name = "iterate_structure"
    given, steps = host_array(structure, name, "structure"), max(_iterations(iterations, name), 1)
    axes = tuple(range(given.ndim))
    element = flat_footprint(given, 0, "constant", axes, given.ndim, name, "structure")
    grown = full([steps * (n - 1) + 1 for n in given.shape], False, device="cpu")
    place = tuple(slice((steps - 1) * (n // 2), (steps - 1) * (n // 2) + n) for n in given.shape)
    grown[place] = True if element.mask is None else asarray(element.mask, device="cpu")
    if steps > 1:
        grown = _spread(True, grown, element, steps - 1, None, False, name)
    if origin is None:
        return grown.get()
    return grown.get(), [steps * shift for shift in integers_for_each(origin, axes, name, "origin")]
