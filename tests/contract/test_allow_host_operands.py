"""Inside `allow_host_operands` a host operand acts as its upload would, and no write is lost."""

import asyncio
import itertools
import operator
import warnings
from concurrent.futures import ThreadPoolExecutor

import astropy.units as u
import isobit as ib
import numpy as np
import pytest
from support import assert_same
from support.working_calls import call, functions, parameters, working_arguments

OPERATORS = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
]
OPERATORS += ["lt", "le", "eq", "ne", "gt", "ge", "matmul"]
TARGETS = {"out", "output"}


@pytest.fixture
def allowed(device):
    """The block, with the CPU as the default device: an upload must follow the other operands."""
    with ib.allow_host_operands(), ib.default_device("cpu"):
        yield


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_on_either_side(device, allowed, name):
    apply, a, b = getattr(operator, name), np.array([7, 9], np.int16), np.array([2, 3], ">i4")
    for result in (apply(ib.asarray(a, device=device), b), apply(a, ib.asarray(b, device=device))):
        assert result.device == device
        assert_same(result, np.asarray(apply(a, b)))


@pytest.mark.slow_on_gpu
def test_the_upload_joins_the_other_operands(device, allowed):
    host = np.array([3.0, 1.0])
    x = ib.asarray(host, device=device)
    rng = ib.random.default_rng(0, device=device)
    results = [
        ib.where(host > 2, [5, 6], x),
        ib.add(host, host, out=x.copy()),
        ib.add(host, 1, out=x.copy(), where=x > 2),
        ib.concatenate([host, x]),
        ib.clip(host, 0, x),
        ib.sum(host, where=x > 2),
        ib.searchsorted(host[::-1], x),
        ib.full_like(x, host),
        ib.fuse(lambda a, b: a * b)(host, x),
        np.dot(host, x),
        *divmod(host, x),
        rng.normal(host),
        rng.permutation(host),
        rng.choice(host, 2, p=[0.5, 0.5]),
    ]
    assert [result.device for result in results] == [device] * len(results)
    assert ib.sqrt(host).device == "cpu"


@pytest.mark.slow_on_gpu
def test_assignment(device, allowed):
    x = ib.zeros(3, ib.int64, device=device)
    x[:2] = [2**60 + 1, 0.5]
    x[x == 0] = np.array([5, 6])
    x += np.arange(3)
    assert x.tolist() == [2**60 + 1, 6, 8]
    with pytest.raises(ib.IntegerOverflowError):
        x[:] = np.full(3, np.nan)


@pytest.mark.slow_on_gpu
def test_functions_that_treat_an_array_and_a_scalar_apart(device, allowed):
    host = np.array([[1.0, 4, 9], [2, 8, 32]])
    x = ib.asarray(host, device=device)
    assert_same(ib.insert(x, 1, [5, 6], axis=1), np.insert(host, 1, [5, 6], axis=1))
    assert_same(ib.gradient(x, [0, 2, 4], axis=1), np.gradient(host, [0, 2, 4], axis=1))
    assert ib.array_equal(x, host.tolist())
    assert ib.piecewise(x[:, 0], np.array([False, True]), [5, 6]).tolist() == [6, 5]
    x.flat[:4] = host.flat[:4] = [7, 8]
    assert_same(x, host)


def flattened(value):
    """Everything in a result, in a form that == compares bit for bit."""
    if isinstance(value, ib.Array):
        return value.device, value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple | list):
        return [flattened(item) for item in value]
    return repr(value) if type(value).__repr__ is not object.__repr__ else type(value)


def mapped(convert, value):
    if isinstance(value, list | tuple):
        return type(value)(mapped(convert, item) for item in value)
    return convert(value) if isinstance(value, ib.Array) else value


def outcome(function, arguments):
    """The result or the error of a call on copies, and those copies afterwards."""
    if isinstance(getattr(function, "__self__", None), ib.random.Generator):
        function = getattr(ib.random.default_rng(1), function.__name__)
    elif isinstance(getattr(function, "__self__", None), ib.Array):
        function = getattr(ib.ones((2, 2)), function.__name__)
    arguments = {p: mapped(ib.copy, value) for p, value in arguments.items()}
    try:
        with warnings.catch_warnings(action="ignore"):
            return call(function, arguments), arguments
    except Exception as error:
        return error, arguments


def operands_of(function):
    """Yield each parameter that takes device arrays, with the arguments of a call that works."""
    base = working_arguments(function) or {}
    square, pair = ib.asarray([[1.0, 2], [4, 3]]), ib.asarray([0, 1])
    for parameter in parameters(function):
        if parameter.name == "like" or (parameter.kind == parameter.VAR_POSITIONAL and parameter not in base):
            continue  # `like` only names a device
        for value in (base.get(parameter), square, square > 1, square.astype(int), pair, pair / 1):
            arguments = base | {parameter: value}
            has_arrays = flattened(mapped(lambda _: None, value)) != flattened(value)
            if has_arrays and not isinstance(outcome(function, arguments)[0], Exception):
                yield parameter, arguments
                break


FUNCTIONS = functions()


@pytest.mark.slow
@pytest.mark.parametrize("to_host", [ib.Array.get, ib.Array.tolist], ids=["ndarray", "list"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_in_every_position(name, to_host):
    function = FUNCTIONS[name]
    with ib.default_device("cpu"):
        for parameter, arguments in operands_of(function):
            with_host = arguments | {parameter: mapped(to_host, arguments[parameter])}
            if (name, parameter.name, to_host) == ("histogramdd", "sample", ib.Array.tolist):
                continue  # as in NumPy, a list holds the columns
            refusal, _ = outcome(function, with_host)
            if not (isinstance(refusal, TypeError) and "host array" in str(refusal)):
                continue
            expected, after = outcome(function, arguments)
            with ib.allow_host_operands():
                result, _ = outcome(function, with_host)
            is_written = flattened(after[parameter]) != flattened(arguments[parameter]) or expected is None
            if isinstance(result, TypeError) and (is_written or parameter.name in TARGETS):
                assert "would be lost" in str(result), parameter.name
            else:
                assert flattened(after[parameter]) == flattened(arguments[parameter]), parameter.name
                assert flattened(result) == flattened(expected), parameter.name


def test_a_write_to_the_host_is_refused(device, allowed):
    host, x = np.zeros(2), ib.ones(2, device=device)
    writes = [
        lambda: operator.iadd(host, x),
        lambda: ib.add(x, x, out=host),
        lambda: ib.cumsum(x, out=host),
        lambda: np.copyto(host, x),
        lambda: np.add.at(host, [0, 1], x),
        lambda: ib.putmask(host, x > 0, x),
        lambda: ib.random.default_rng(0).shuffle(host),
    ]
    for write in writes:
        with pytest.raises(TypeError, match=r"host array.*would be lost"):
            write()
    for view in (ib.ravel(host), ib.atleast_1d(host), ib.real(host), ib.split(host, 2)[0]):
        with pytest.raises(ValueError, match="read-only"):
            view[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        ib.nan_to_num(host, copy=False)
    assert host.tolist() == [0, 0]


def test_masks_and_units_are_still_refused(device, allowed):
    x, masked = ib.ones(2, device=device), np.ma.array([1, 2], mask=[0, 1])
    strangers = [
        (masked, "mask"),
        ([1, np.ma.masked], "mask"),
        ([1, 2] * u.m, "unit"),
        ([1 * u.m] * 2, "unit"),
    ]
    uses = [operator.add, ib.dot, lambda a, b: ib.stack([a, b]), lambda a, b: a.__setitem__(..., b)]
    for (stranger, word), use in itertools.product(strangers, uses):
        with pytest.raises(TypeError, match=word):
            use(x, stranger)
    with pytest.raises(TypeError, match="unit"):
        x * u.m


def test_a_matrix_is_refused_since_it_multiplies_otherwise(allowed):
    with pytest.raises(TypeError, match="matrix"):
        ib.ones((2, 2)) * np.ones((2, 2)).view(np.matrix)


def test_an_array_of_another_device_is_still_refused(gpu):
    with ib.allow_host_operands(), pytest.raises(TypeError, match="to_device"):
        ib.ones(2) + ib.ones(2, device="cpu")


def test_strict_transfers_catches_the_upload(allowed):
    with ib.strict_transfers(), pytest.raises(ib.TransferError, match="add would upload its argument 'x2'"):
        ib.ones(2) + np.ones(2)


def adds():
    try:
        ib.ones(2) + np.ones(2)
    except TypeError as error:
        return "with isobit.allow_host_operands():" not in str(error)
    return True


def test_the_block_holds_for_its_own_thread_and_task():
    async def inside(entered, done):
        with ib.allow_host_operands():
            entered.set()
            await done.wait()
            return adds()

    async def outside(entered, done):
        await entered.wait()
        done.set()
        return adds()

    async def both():
        events = asyncio.Event(), asyncio.Event()
        return await asyncio.gather(inside(*events), outside(*events))

    assert asyncio.run(both()) == [True, False]
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(adds).result()
        with ib.allow_host_operands():
            assert not pool.submit(adds).result()
            with ib.allow_host_operands(False):
                assert not adds()
            assert adds()
    assert not adds()


def test_a_decorated_coroutine_runs_inside_the_block(cpu):
    async def add():
        await asyncio.sleep(0)
        return ib.ones(2) + np.ones(2)

    async def both():
        return await asyncio.gather(ib.allow_host_operands()(add)(), add(), return_exceptions=True)

    allowed, refused = asyncio.run(both())
    assert allowed.tolist() == [2, 2]
    assert isinstance(refused, TypeError)

    @ib.strict_transfers()
    async def download():
        return np.asarray(allowed)

    with pytest.raises(ib.TransferError):
        asyncio.run(download())

    @ib.unchecked_integers()
    async def wrap():
        return ib.zeros(1, ib.uint8) - 1

    assert asyncio.run(wrap()).tolist() == [255]
