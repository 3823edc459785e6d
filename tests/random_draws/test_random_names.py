"""Every name of `numpy.random` and of its Generator is here, or says what to write."""

import copy
import inspect
import re

import isobit as ib
import numpy as np
import pytest

METHODS = [name for name in dir(np.random.Generator) if name[0] != "_" and name != "bit_generator"]
LEGACY = sorted({*np.random.__all__, "get_bit_generator", "set_bit_generator"} - {*ib.random.__all__})


@pytest.mark.parametrize("name", METHODS)
def test_a_method_takes_numpys_arguments(name):
    try:
        theirs = inspect.signature(getattr(np.random.Generator, name)).parameters
    except ValueError:
        pytest.skip("this NumPy has no signatures for them")
    ours = inspect.signature(getattr(ib.random.Generator, name)).parameters
    assert [key for key in ours if key in theirs] == list(theirs)
    assert set(ours) - set(theirs) <= {"dtype", "out"}
    for key, parameter in list(theirs.items())[1:]:
        assert (ours[key].kind, ours[key].default) == (parameter.kind, parameter.default)


@pytest.mark.parametrize("name", LEGACY)
def test_a_legacy_name_says_what_to_write(name):
    advice = rf"no attribute '{name}'\. .*Write `rng = isobit\.random\.default_rng\("
    with pytest.raises(AttributeError, match=advice):
        getattr(ib.random, name)
    with pytest.raises(ImportError, match=advice):
        exec(f"from isobit.random import {name}")
    assert not hasattr(ib.random, name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rand", {}),
        ("randn", {}),
        ("randint", {"low": 0, "high": 1, "dtype": "uint8"}),
        ("random_integers", {"low": 1, "high": 1}),
        ("ranf", {}),
        ("normal", {"loc": 0, "scale": 1}),
        ("choice", {"a": 5}),
    ],
)
def test_the_advised_lines_run(name, values):
    with pytest.raises(AttributeError) as caught:
        getattr(ib.random, name)
    space = {"isobit": ib, "seed": 1, "size": (2, 3), "d0": 2, "d1": 3, **values}
    first, second = re.findall("`(.*?)`", str(caught.value).replace(", ...", ""))
    with ib.default_device("cpu"):
        exec(first, space)
    assert eval(second, space).shape == (2, 3)


def test_a_copy_is_a_saved_state():
    rng = ib.random.default_rng(1, device="cpu")
    state = copy.copy(rng)
    assert rng.random(3).tolist() == copy.copy(state).random(3).tolist()


def test_a_generator_explains_what_it_lacks():
    rng = ib.random.default_rng(1, device="cpu")
    for name, advice in (("randn", "rng.standard_normal"), ("bit_generator", "rng.advance")):
        with pytest.raises(AttributeError, match=advice):
            getattr(rng, name)
    for owner in (rng, ib.random):
        with pytest.raises(AttributeError, match=r"has no attribute 'nothing'$"):
            _ = owner.nothing
