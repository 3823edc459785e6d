"""A parameter that may be a host value refuses a unit or a masked element, as array arguments do."""

import contextlib
import warnings

import astropy.units as units
import isobit as ib
import numpy as np
import pytest
from support.working_calls import call, functions, parameters, working_arguments

# These look at no value, or only at its truth.
TAKE_ANYTHING = {"can_cast", "iinfo", "iscomplexobj", "isdtype", "isrealobj", "issubdtype", "ndim"}
TAKE_ANYTHING |= {"promote_types", "result_type", "shape", "size", "diag_indices"}
FLAGS = {"copy", "density", "stable", "fft_pad", "psf_pad", "write", "upper"}


def accepting(values):
    """The names of the parameters that take one of the values, each with its function."""
    found = set()
    with ib.default_device("cpu"), warnings.catch_warnings(action="ignore"):
        for name, function in functions().items():
            arguments = None if name in TAKE_ANYTHING else working_arguments(function)
            for parameter in parameters(function) if arguments is not None else ():
                if isinstance(parameter.default, bool) or parameter.name in FLAGS:
                    continue
                for value in values:
                    with contextlib.suppress(TypeError, ValueError, IndexError, AttributeError):
                        call(function, arguments | {parameter: value})
                        found.add((name, parameter.name))
    return found


def test_no_parameter_drops_a_mask():
    assert {("polyval", "p"), ("quantile", "q"), ("delete", "obj")} <= accepting([np.ma.array([0, 1])])
    assert not accepting([np.ma.array(x, mask=[0, 1]) for x in ([0, 1], [1, 1], [0.25, 0.75])])


def test_no_parameter_drops_a_unit():
    assert not accepting(
        [1 * units.m, [0, 1] * units.m, [0 * units.m, 1 * units.m], [50 * units.percent] * 2]
    )


@pytest.mark.parametrize(
    "work",
    [
        lambda x, k: x[k],
        lambda x, k: x.item(k),
        lambda x, k: x.reshape(k, -1),
        lambda x, k: ib.zeros((2, k)),
        lambda x, k: ib.tile(x, k),
        lambda x, k: ib.repeat(x, k),
        lambda x, k: ib.roll(x, [k]),
        lambda x, k: ib.pad(x, k),
        lambda x, k: ib.split(x, [k]),
        lambda x, k: ib.polyval([1, k], x),
        lambda x, k: ib.percentile(x, [k]),
        lambda x, k: ib.linspace(0, 1, k),
        lambda x, k: ib.diag(x, k),
        lambda x, k: ib.fft.fft(x, k),
        lambda x, k: ib.random.default_rng(k),
    ],
)
def test_a_masked_integer_is_not_read(work):
    with pytest.raises(TypeError, match="masked"):
        work(ib.ones(4, device="cpu"), np.ma.array(1, mask=True))
