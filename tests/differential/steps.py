"""The kinds of step. Each takes a chain and returns an expression in which `np` is isobit or the model."""

import math

import numpy as np

from .model import ELEMENTARY

STEPS = {}  # and how often each is taken
MOST_PRODUCTS = 1 << 21

UNARY = """negative positive absolute sign square sqrt floor ceil trunc rint invert logical_not isnan isinf
    isfinite signbit conjugate""".split()  # noqa: SIM905
BINARY = """add subtract multiply divide floor_divide remainder fmod copysign less less_equal greater equal
    not_equal bitwise_and bitwise_or bitwise_xor left_shift right_shift logical_and logical_or logical_xor
    minimum maximum fmin fmax gcd""".split()  # noqa: SIM905
SAME_FOR_COMPLEX = {"negative", "conjugate", "isnan", "isinf", "isfinite", "add", "subtract", "equal"}


class UnsuitedError(Exception):
    """The step does not fit the operands that it drew."""


def step(weight):
    return lambda function: STEPS.setdefault(function, weight) and function


def require(condition):
    if not condition:
        raise UnsuitedError


def an_axis(c, x):
    return c.randrange(-x.ndim, x.ndim)


def some_axes(c, x):
    if x.ndim == 0 or c.chance(0.2):
        return None
    return an_axis(c, x) if c.chance(0.6) else tuple(c.sample(range(x.ndim), c.randint(0, x.ndim)))


def a_slice(c, n):
    start, stop = c.choice(["", "", 1, c.randint(-n - 1, n + 1)]), c.choice(["", "", "", -1, c.randint(0, n)])
    stride = c.choice([1, 1, 1, -1, 2, -2, 3])
    return f"{start}:{stop}:{stride}" if stride > 0 else f"{stop}:{start}:{stride}"


def indices(c, shape, n):
    """Indices into an axis of length n. They may repeat heavily, and are sometimes out of range."""
    dtype = c.choice(["int64", "int64", "int32", "uint32", "uint8", "int16"])
    high = min(c.choice([n, n, n, 3]), n, np.iinfo(dtype).max) + c.chance(0.02)
    require(high > 0)
    return c.new(shape, dtype, (-high * (dtype[0] == "i" and c.chance(0.5)), high))


def basic_key(c, x):
    items = [str(c.randrange(-n, n)) if n and c.chance(0.15) else a_slice(c, n) for n in x.shape]
    items = items[: c.randint(min(1, x.ndim), x.ndim)]
    if c.chance(0.2):
        items.insert(c.randint(0, len(items)), "None")
    return ", ".join([*items, "..."])


def advanced_key(c, x):
    first = c.randrange(x.ndim)
    items = [a_slice(c, n) if c.chance(0.3) else ":" for n in x.shape]
    if c.chance(0.3):
        last = c.randint(first + 1, x.ndim)
        items[first:last] = [c.new(x.shape[first:last], "bool", c.choice(["bits", "sparse"]))]
        return ", ".join(items)
    axes = {first} | {a for a in range(x.ndim) if c.chance(0.3)}
    rest = math.prod(n for a, n in enumerate(x.shape) if a not in axes)
    shape = c.shape(max(c.bytes // 8 // max(rest, 1), 2))[:3] or (2,)
    for a in axes:
        items[a] = indices(c, tuple(n if a == first else c.choice([1, n]) for n in shape), x.shape[a])
    return ", ".join(items)


def shape_at(c, x, key):
    try:
        return eval(f"x[{key}]", {"x": x} | c.arrays).shape
    except IndexError:
        return ()


@step(5)
def view(c):
    a, x = c.pick(ndim=1)
    axis = an_axis(c, x)
    window = c.randint(1, 5)
    factor = math.gcd(x.size, c.choice([2, 3, 4, 12, 16, 60]))
    return c.choice(
        [
            *[f"{a}[{basic_key(c, x)}]"] * 3,
            f"{a}.transpose({c.sample(range(x.ndim), x.ndim)})",
            f"np.flip({a}, {axis})",
            f"np.diagonal({a}, {c.randint(-2, 2)}, {an_axis(c, x)}, {axis})",
            f"np.broadcast_to({a}[..., None], {(*x.shape, window)})",
            f"np.broadcast_to({a}, {(window, *x.shape)})",
            f"np.sliding_window_view({a}, {window}, {axis})",
            f"{a}.reshape({c.choice([(factor, -1), (-1, factor), (-1,)])})",
            f"{a}.{c.choice(['real', 'imag']) if x.dtype.kind == 'c' else 'T'}",
        ]
    )


@step(2)
def rearrange(c):
    a, x = c.pick(ndim=1)
    axis = an_axis(c, x)
    other = c.choice([a, f"{a}[::-1]"])
    mode = c.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
    return c.choice(
        [
            f"np.concatenate([{a}, {other}], {axis})",
            f"np.stack([{a}, {other}], {axis})",
            f"np.roll({a}, {c.randint(-300, 300)}, {c.choice([axis, None])})",
            f"np.repeat({a}, {c.randint(0, 3)}, {axis})",
            f"np.tile({a}, {c.randint(1, 3)})",
            f"np.pad({a}, {[(c.randint(0, 2), c.randint(0, 1)) for _ in x.shape]}, {mode!r})",
            f"np.diff({a}, 1, {axis})",
            f"np.copy({a}, {c.choice('CFK')!r})",
            f"np.tril({a}, {c.randint(-2, 2)})" if x.ndim > 1 else f"{a}.flatten()",
        ]
    )


@step(2)
def cast(c):
    a, x = c.pick()
    return f"np.astype({a}, {c.dtype('bc') if x.dtype.kind == 'c' else c.dtype()!r})"


@step(2)
def unary(c):
    name = c.choice(UNARY)
    return f"np.{name}({c.pick('biufc' if name in SAME_FOR_COMPLEX else 'biuf')[0]})"


def second_operand(c, x, kinds):
    if c.chance(0.2):
        return repr(c.choice([0, 1, 3, -2, 0.1, -2.5, 1e30, True]))
    return c.like(x.shape, x.dtype if c.chance(0.6) else c.dtype(kinds))


@step(4)
def binary(c):
    name = c.choice(BINARY[:4] + BINARY)
    kinds = "biufc" if name in SAME_FOR_COMPLEX else "biuf"
    a, x = c.pick(kinds)
    return "np.{}({}, {})".format(name, *c.sample([a, second_operand(c, x, kinds)], 2))


@step(1)
def elementary(c):
    name = c.choice(ELEMENTARY)
    a, x = c.pick("fc")
    return f"np.{name}({a}, {c.like(x.shape, x.dtype)})" if getattr(np, name).nin == 2 else f"np.{name}({a})"


def an_expression(c, depth):
    if depth == 0:
        return c.choice("xyxy3")
    first, second = an_expression(c, depth - 1), an_expression(c, c.randrange(depth))
    return c.choice([f"({first} {c.choice('+-*')} {second})", f"np.where(x < {first}, y, {second})"])


@step(2)
def fused(c):
    a, x = c.pick("iuf")
    body = f"(x + {an_expression(c, c.randint(1, 3))} - y)"
    if c.chance(0.5):
        body = f"np.{c.choice(['sum', 'mean', 'var', 'max', 'any'])}({body}, axis={some_axes(c, x)})"
    return f"np.fuse(lambda x, y: {body})({a}, {c.like(x.shape, c.choice([x.dtype, c.dtype('iuf')]))})"


@step(2)
def in_place(c):
    a, x = c.pick("iuf", writeable=True)
    name = c.choice(["add", "subtract", "multiply"])
    where = f", where={c.like(x.shape, np.dtype(bool))}" if c.chance(0.3) else ""
    if x.ndim and x.shape[0] > 1 and c.chance(0.4):
        source, target = c.sample([f"{a}[1:]", f"{a}[:-1]", f"{a}[:0:-1]"], 2)
        return f"np.{name}({source}, {target}, out={target})"
    return f"np.{name}({a}, {c.like(x.shape, x.dtype)}, out={a}{where})"


@step(7)
def reduce(c):
    names = "sum sum sum mean var nansum nanmean nanvar prod prod any all count_nonzero min max nanmin nanmax"
    name = c.choice(names.split())
    a, x = c.pick("biuf" if name.endswith(("min", "max")) else "biufc")
    return f"np.{name}({a}, axis={some_axes(c, x)}, keepdims={c.chance(0.3)})"


@step(2)
def locate_extreme(c):
    a, x = c.pick(ndim=1)
    return f"np.{c.choice(['argmin', 'argmax'])}({a}, axis={c.choice([None, *[an_axis(c, x)] * 3])})"


@step(3)
def scan(c):
    a, x = c.pick(ndim=1)
    return f"np.{c.choice(['cumsum', 'cumprod'])}({a}, {c.choice([None, *[an_axis(c, x)] * 3])})"


@step(1)
def ufunc_method(c):
    a, x = c.pick("biu", ndim=1)
    name = c.choice(["subtract", "bitwise_xor", "bitwise_and", "logical_or", "gcd", "multiply"])
    return f"np.{name}.{c.choice(['reduce', 'accumulate'])}({a}, {an_axis(c, x)})"


@step(3)
def sort(c):
    a, x = c.pick(ndim=1)
    return f"np.{c.choice(['sort', 'argsort'])}({a}, {c.choice([None, *[an_axis(c, x)] * 3])})"


@step(1)
def partition(c):
    """The order within each side is open, so the sides are sorted. Adding 0 makes the two zeros one."""
    a, x = c.pick("iuf", ndim=1)
    require(x.size)
    axis = c.randrange(x.ndim)
    k = c.randrange(x.shape[axis])
    parted = c.choice(
        [
            f"np.partition({a}, {k}, {axis})",
            f"np.take_along_axis({a}, np.argpartition({a}, {k}, {axis}), {axis})",
        ]
    )
    return f"np.sort({parted}[{':, ' * axis}{c.choice([f':{k}', f'{k}:{k + 1}', f'{k}:'])}] + 0, {axis})"


@step(2)
def order_statistic(c):
    a, x = c.pick("iuf", ndim=1)
    axis = some_axes(c, x)
    require(x.size and axis != ())
    if c.chance(0.5):
        return f"np.{c.choice(['median', 'nanmedian'])}({a}, axis={axis})"
    method = c.choice(["lower", "higher", "nearest"])
    return f"np.quantile({a}, {c.choice([0.0, 0.3, 1.0, [0.9, 0.25]])}, axis={axis}, method={method!r})"


@step(2)
def search(c):
    a, x = c.pick("iuf")
    table = c.new((c.extent(c.bytes // 8),), x.dtype, "sorted")
    side = c.choice(["left", "right"])
    return c.choice([f"np.searchsorted({table}, {a}, {side!r})", f"np.isin({a}, {table})", f"np.unique({a})"])


@step(1)
def bincount(c):
    a, x = c.pick("f")
    require(x.size)
    bins = c.new((x.size,), c.choice(["int64", "int32", "uint16"]), (0, c.extent(60000) + 1))
    return c.choice([f"np.bincount({bins})", f"np.bincount({bins}, np.astype({a}, 'float64').ravel())"])


@step(3)
def gather(c):
    a, x = c.pick(ndim=1)
    if c.chance(0.7):
        return f"{a}[{advanced_key(c, x)}]"
    axis = c.randrange(x.ndim)
    shape = tuple(c.extent(n + 2) if k == axis else n for k, n in enumerate(x.shape))
    along = f"np.take_along_axis({a}, {indices(c, shape, x.shape[axis])}, {axis})"
    return c.choice([along, f"np.argwhere({a})", f"np.flatnonzero({a})"])


@step(3)
def assign(c):
    a, x = c.pick(ndim=1, writeable=True)
    key = advanced_key(c, x) if c.chance(0.6) else basic_key(c, x)
    return f"assign({a}, s_[{key}], {c.like(shape_at(c, x, key), x.dtype)})"


@step(3)
def update(c):
    a, x = c.pick(ndim=1, writeable=True)
    names = {"c": ["add", "subtract"], "f": ["add", "add", "subtract", "multiply"]}
    name = c.choice(names.get(x.dtype.kind, ["add", "multiply", "maximum", "minimum", "bitwise_xor"]))
    key = advanced_key(c, x)
    return f"update({name!r}, {a}, s_[{key}], {c.like(shape_at(c, x, key), x.dtype)})"


@step(3)
def contract(c):
    if c.chance(0.5):
        a, x = c.pick(ndim=1)
    else:
        side = round((c.bytes / 8) ** 0.4) + 2
        a = c.new((c.randint(1, side), c.extent(40 * side)), c.dtype())
        x = c.arrays[a]
    depth = x.shape[-1]
    columns = c.extent(min(MOST_PRODUCTS, 2 * c.bytes) // max(x.size, 1))
    require(x.size * columns <= MOST_PRODUCTS and x.size // max(depth, 1) * columns <= MOST_PRODUCTS)
    name, shape = c.choice(
        [
            *[("matmul", (depth, columns))] * 3,
            ("matmul", (*x.shape[:-2], depth, columns)),
            ("matmul", (depth,)),
            ("dot", (depth, columns)),
            ("inner", (columns, depth)),
        ]
    )
    return f"np.{name}({a}, {c.new(shape, x.dtype if c.chance(0.8) else c.dtype())})"
