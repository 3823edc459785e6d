"""`scipy.ndimage` on the device, for images with missing pixels.

- Linear filters: `correlate`, `convolve`, `gaussian_filter`, `uniform_filter`, `sobel`, and `convolve_fft`.
- Rank filters and morphology: `median_filter`, `maximum_filter`, `white_tophat`, `binary_dilation`.
- Resampling: `rotate`, `zoom`, `shift`, `affine_transform`, `map_coordinates`, `block_reduce`.
- Measurement: `label`, `find_objects`, `sum_labels`, `center_of_mass`, `distance_transform_edt`, `register`.

NaN marks a missing pixel, and is what resampling takes from outside. Integers never wrap and are never
truncated. Results have the same bits on every device.
"""

from .._publishing import publish
from ._blocks import block_reduce, block_replicate
from ._convolution import convolve_fft
from ._filters.correlation import convolve, convolve1d, correlate, correlate1d
from ._filters.edges import laplace, prewitt, sobel
from ._filters.gaussian import (
    gaussian_filter,
    gaussian_filter1d,
    gaussian_gradient_magnitude,
    gaussian_laplace,
)
from ._filters.uniform import uniform_filter, uniform_filter1d
from ._measurement.distances import distance_transform_edt
from ._measurement.labelling import label
from ._measurement.positions import (
    center_of_mass,
    extrema,
    find_objects,
    maximum,
    maximum_position,
    minimum,
    minimum_position,
)
from ._measurement.statistics import histogram, mean, median, standard_deviation, sum, sum_labels, variance
from ._morphology.binary import (
    binary_closing,
    binary_dilation,
    binary_erosion,
    binary_opening,
    iterate_structure,
)
from ._morphology.extremes import maximum_filter, maximum_filter1d, minimum_filter, minimum_filter1d
from ._morphology.filling import binary_fill_holes, binary_propagation
from ._morphology.grey import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    morphological_laplace,
    white_tophat,
)
from ._morphology.ranks import median_filter, percentile_filter, rank_filter
from ._registration import register
from ._resampling.splines import spline_filter, spline_filter1d
from ._resampling.transforms import affine_transform, map_coordinates, rotate, zoom
from ._shifting import shift
from ._structures import generate_binary_structure

__all__ = [
    "affine_transform",
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_fill_holes",
    "binary_opening",
    "binary_propagation",
    "black_tophat",
    "block_reduce",
    "block_replicate",
    "center_of_mass",
    "convolve",
    "convolve1d",
    "convolve_fft",
    "correlate",
    "correlate1d",
    "distance_transform_edt",
    "extrema",
    "find_objects",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "generate_binary_structure",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "histogram",
    "iterate_structure",
    "label",
    "laplace",
    "map_coordinates",
    "maximum",
    "maximum_filter",
    "maximum_filter1d",
    "maximum_position",
    "mean",
    "median",
    "median_filter",
    "minimum",
    "minimum_filter",
    "minimum_filter1d",
    "minimum_position",
    "morphological_gradient",
    "morphological_laplace",
    "percentile_filter",
    "prewitt",
    "rank_filter",
    "register",
    "rotate",
    "shift",
    "sobel",
    "spline_filter",
    "spline_filter1d",
    "standard_deviation",
    "sum",
    "sum_labels",
    "uniform_filter",
    "uniform_filter1d",
    "variance",
    "white_tophat",
    "zoom",
]

publish(__name__)
