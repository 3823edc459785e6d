"""Data moves only when asked: a host array as an operand is a TypeError with the fix, on the CPU too."""

import array
import ast
import inspect
import itertools
import operator
import textwrap

import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.working_calls import functions, variations

UFUNCS = ib._core.ufuncs
HOSTS = [np.ones(2, int), np.ones(1, int), [1, 1], (1, 1), np.ma.array([1, 1]), np.ma.array(1)]
FIX = r"host array.*isobit\.asarray.*\.get\(\)"
OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]


def each_position(count, stranger):
    for position in range(count):
        yield position, [stranger if k == position else ib.ones(2, int) for k in range(count)]


@pytest.mark.parametrize("name", UFUNCS)
def test_every_ufunc_in_every_position(device, name):
    count = UFUNCS[name].nin
    arguments = [["x"], ["x1", "x2"], ["condition", "x", "y"]][count - 1]
    for host, function in itertools.product(HOSTS, [UFUNCS[name], getattr(np, name)]):
        for position, operands in each_position(count, host):
            if count > 1 or function is UFUNCS[name]:
                with pytest.raises(TypeError, match=f"{name}: argument '{arguments[position]}' is a {FIX}"):
                    function(*operands)
    with pytest.raises(TypeError, match=f"{name}: argument 'out' is a {FIX}"):
        UFUNCS[name](*[ib.ones(2, int)] * count, out=np.ones(2))


def array_parameters(function):
    """Public functions drop their annotations, so these come from the source."""
    function = inspect.unwrap(function)
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    annotated = [node for node in ast.walk(definition.args) if isinstance(node, ast.arg) and node.annotation]
    types = {node.arg: eval(ast.unparse(node.annotation), function.__globals__) for node in annotated}
    return [name for name, kind in types.items() if "isobit.Array" in str(kind)]


def array_functions():
    """Each public function, with the parameters that its annotations say take an array."""
    for module in (ib, ib.fft, ib.linalg):
        for name, function in vars(module).items():
            is_public = inspect.isfunction(function) and name in module.__all__
            if is_public and (arrays := array_parameters(function)):
                yield pytest.param(function, arrays, id=name)


ARRAY_FUNCTIONS = list(array_functions())


def test_the_search_finds_the_functions():
    found = {case.id: set(case.values[1]) for case in ARRAY_FUNCTIONS}
    assert len(found) > 150
    assert found["sum"] == {"a", "out", "initial", "where"}


PIXELS = {"input", "image", "data", "labels", "coordinates", "mask", "error", "err", "output", "variance"}


@pytest.mark.parametrize("name", [name for name in functions() if name.startswith(("image.", "astro."))])
def test_the_pixels_of_every_image_function(name):
    with ib.default_device("cpu"):
        for argument, call in variations(functions()[name], np.ones((2, 2))):
            if argument in PIXELS and (name, argument) != ("image.median_filter", "input"):  # it has `image`
                with pytest.raises(TypeError, match=f"argument '{argument}' .*{FIX}"):
                    call()


OTHER_ARGUMENTS = {
    "indices": [0],
    "ind": [0],
    "choices": [0, 1],
    "dtype": float,
    "shape": 2,
    "axis1": 0,
    "axis2": 0,
    "start": 1,
    "deg": 1,
}


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(("function", "arrays"), ARRAY_FUNCTIONS)
def test_every_other_function_in_every_position(device, function, arrays):
    signature = inspect.signature(function)
    required = [
        name
        for name, p in signature.parameters.items()
        if p.default is p.empty and p.kind is not p.VAR_KEYWORD
    ]
    shape = (2, 2) if function in (ib.matvec, ib.vecmat, ib.linalg.lstsq, ib.linalg.pinv) else 2
    for argument in arrays:
        call = signature.bind_partial()
        call.arguments.update({name: OTHER_ARGUMENTS.get(name, ib.ones(shape)) for name in required})
        call.arguments.update({name: 5 for name in signature.parameters.keys() & {"stop"}})
        call.arguments[argument] = np.ones(2)
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                call.arguments[name] = (*["i"] * (function is ib.einsum), call.arguments[name])
        with pytest.raises(TypeError, match=f"{function.__name__}: argument '{argument}' .*{FIX}"):
            function(*call.args, **call.kwargs)


@pytest.mark.parametrize("name", [*OPERATORS, *COMPARISONS, *(f"i{name}" for name in OPERATORS)])
def test_every_operator_on_either_side(device, name):
    for _, operands in each_position(2, np.ones(2, int)):
        with pytest.raises(TypeError, match=FIX):
            getattr(operator, f"__{name}__")(*operands)


def test_equality_with_anything_that_numpy_takes_as_an_array(device):
    for host in (array.array("d", [1, 1]), type("Wrapper", (), {"__array__": lambda *_: np.ones(2)})()):
        with pytest.raises(TypeError, match=FIX):
            ib.ones(2) == host  # noqa: B015


def test_the_difference_of_two_ffts(device):
    host = np.ones((4, 4))
    with pytest.raises(TypeError, match=f"subtract: argument 'x1' is a {FIX}"):
        np.fft.fft2(host) - ib.fft.fft2(ib.asarray(host))


def test_assignment(device):
    with pytest.raises(TypeError, match=FIX):
        ib.ones(2)[:] = np.ones(2)


@pytest.mark.parametrize("name", [name for name, ufunc in UFUNCS.items() if ufunc.nin > 1])
def test_an_array_of_another_device(gpu, name):
    for _, operands in each_position(UFUNCS[name].nin, ib.ones(2, int, device="cpu")):
        with pytest.raises(TypeError, match=f"{name}: argument .* is on .*to_device"):
            UFUNCS[name](*operands)


def test_a_unit_or_quantity_on_either_side(device):
    u = pytest.importorskip("astropy.units")
    for stranger, apply in itertools.product([u.Jy, u.m / u.s, 2 * u.Jy], [operator.mul, operator.truediv]):
        for _, operands in each_position(2, stranger):
            with pytest.raises(TypeError, match=r"x\.get\(\) \* unit"):
                apply(*operands)


def test_numpy_functions_stay_on_the_device_or_say_why_not(device):
    x = ib.asarray([1.0, np.nan])
    for result in (np.isnan(x), np.sum(x), np.where(x > 0, x, 0), np.fft.fft(x), np.zeros_like(x)):
        assert result.device == device
    assert (np.shape(x), np.result_type(x, 1j)) == ((2,), np.complex128)
    with pytest.raises(TypeError, match=r"no numpy\.datetime_as_string.*x\.get\(\)"):
        np.datetime_as_string(x)


def test_the_ways_to_ask(device):
    x = ib.asarray([1.5, 2])
    for host in (x.get(), x.to_numpy(), np.asarray(x), np.array(x)):
        assert type(host) is np.ndarray
        assert_same(host, [1.5, 2])
