"""Single PTX instructions against Python's integers and fractions, on edge cases and random values."""

import contextlib
import functools
import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from gpusim.harness import run

WIDTHS = (16, 32, 64)
CONSTRAINTS = {8: ("h", "short"), 16: ("h", "short"), 32: ("r", "int"), 64: ("l", "long long")}
FLOATS = {16: np.float16, 32: np.float32, 64: np.float64}
MODES = ("rn", "rz", "rm", "rp")


def evaluate(cases):
    """Run each (PTX, result width, source widths, rows of source bits) and return its results' bits.

    All cases go in one kernel, since compiling takes longer than running.
    """
    length = max(len(rows) for *_, rows in cases)
    inputs = np.zeros((len(cases), length, 4), np.uint64)
    lines = []
    for index, (ptx, width, sources, rows) in enumerate(cases):
        inputs[index, : len(rows), : len(sources)] = np.array(rows, np.uint64)
        at = f"{index * length} + i"
        operands = [
            f'"{CONSTRAINTS[w][0]}"(({CONSTRAINTS[w][1]})x[4 * ({at}) + {k}])' for k, w in enumerate(sources)
        ]
        if "%" not in ptx:
            ptx += " " + ", ".join(f"%{k}" for k in range(len(sources) + 1)) + ";"
        letter, kind = CONSTRAINTS[width]
        lines.append(
            f'{{ {kind} r; asm("{{ {ptx} }}" : "={letter}"(r) : {", ".join(operands)}); y[{at}] = r; }}'
        )
    body = "\n".join(lines)
    source = f"KERNEL k(long long *y, long long *x) {{ for (int i = T; i < {length}; i += 32) {{ {body} }} }}"
    results = run(source, np.zeros((len(cases), length), np.uint64), inputs).tolist()
    return [[bits % 2 ** case[1] for bits in row] for case, row in zip(cases, results, strict=True)]


def check(cases):
    """Each case ends with an oracle from source bits to result bits, or to a test of them."""
    for case, results in zip(cases, evaluate([case[:4] for case in cases]), strict=True):
        ptx, width, _, rows, oracle = case
        for row, got in zip(rows, results, strict=False):
            expected = oracle(*row)
            right = expected(got) if callable(expected) else got == int(expected) % 2**width
            assert right, f"{ptx} of {[hex(bits) for bits in row]} gave {got:#x}, not {expected}"


def signed(bits, width):
    return (bits + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)


def random_bits(rng, width):
    return int(rng.integers(0, 2**width, dtype=np.uint64))


def integer_rows(width, count):
    rng = np.random.default_rng(width)
    edges = [0, 1, 2, 7, 2 ** (width - 1) - 1, 2 ** (width - 1), 2**width - 2, 2**width - 1]
    rows = list(itertools.product(edges, repeat=min(count, 3)))
    rows += [
        [random_bits(rng, width) >> int(rng.choice([0, width // 2])) for _ in rows[0]] for _ in range(99)
    ]
    return [(*row, *row)[:count] for row in rows]


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def integer_cases(kind, w):
    def case(ptx, oracle, sources=(w, w), result=w, rows=None):
        def on_values(*row):
            values = [signed(bits, w) if kind == "s" else bits for bits in row]
            return oracle(*values)

        ptx = ptx.replace("TYPE", f"{kind}{w}") if "%" in ptx else f"{ptx}.{kind}{w}"
        return ptx, result, sources, rows or integer_rows(w, len(sources)), on_values

    def field(a, position, length):
        bits = a >> position & (2**length - 1)
        return signed(bits, length) if kind == "s" and length else bits

    def top_bit(a):
        return (~a if a < 0 else a).bit_length() - 1

    values = integer_rows(w, 1)[:20]
    counts = [0, 1, 5, w - 1, w, w + 1, 200]
    divisible = [row for row in integer_rows(w, 2) if row[1]]
    yield from (case(name, getattr(operator, name)) for name in ("add", "sub"))
    yield from (case(function.__name__, function) for function in (min, max))
    yield case("mul.lo", operator.mul)
    yield case("mul.hi", lambda a, b: a * b >> w)
    yield case("mad.lo", lambda a, b, c: a * b + c, (w, w, w))
    yield case("mad.hi", lambda a, b, c: (a * b >> w) + c, (w, w, w))
    yield case("sad", lambda a, b, c: abs(a - b) + c, (w, w, w))
    yield case("div", quotient, rows=divisible)
    yield case("rem", lambda a, b: a - b * quotient(a, b), rows=divisible)
    yield case("shr", operator.rshift, (w, 32), rows=[(a, n) for (a,) in values for n in counts])
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        yield case(f"set.{name}.u32", lambda a, b, name=name: -getattr(operator, name)(a, b), result=32)
    if kind == "s":
        yield case("neg", operator.neg, (w,))
        yield case("abs", abs, (w,))
    if w < 64:
        yield case("mul.wide", operator.mul, result=2 * w)
    if w > 16:
        yield case("bfind", top_bit, (w,), 32)
        yield case("bfind.shiftamt", lambda a: -1 if top_bit(a) < 0 else w - 1 - top_bit(a), (w,), 32)
        yield case(
            "bfe", field, (w, 32, 32), rows=[(a, p, n) for (a,) in values for p in counts for n in counts]
        )


def test_integer_arithmetic():
    check([case for kind in "us" for width in WIDTHS for case in integer_cases(kind, width)])


def bit_cases(w):
    def inserted(a, b, position, length):
        mask = (2**length - 1) << position
        return b & ~mask | a << position & mask

    ones, pairs, counts = integer_rows(w, 1), integer_rows(w, 2), [0, 1, 5, w - 1, w, w + 1, 200]
    for name in ("and", "or", "xor"):
        yield f"{name}.b{w}", w, (w, w), pairs, getattr(operator, f"__{name}__")
    yield f"not.b{w}", w, (w,), ones, operator.invert
    yield f"cnot.b{w}", w, (w,), ones, operator.not_
    yield f"shl.b{w}", w, (w, 32), [(a, n) for (a,) in ones for n in counts], operator.lshift
    if w > 16:
        yield f"popc.b{w}", 32, (w,), ones, int.bit_count
        yield f"clz.b{w}", 32, (w,), ones, lambda a: w - a.bit_length()
        yield f"brev.b{w}", w, (w,), ones, lambda a: int(f"{a:0{w}b}"[::-1], 2)
        rows = [(*pair, p, n) for pair in pairs[-9:] for p in counts for n in counts]
        yield f"bfi.b{w}", w, (w, w, 32, 32), rows, inserted


def test_bit_operations():
    def permuted(a, b, selectors):
        pool = (b << 32 | a).to_bytes(8, "little")
        chosen = [(pool[selectors >> 4 * k & 7], selectors >> 4 * k & 8) for k in range(4)]
        return int.from_bytes(bytes(255 * (byte > 127) if sign else byte for byte, sign in chosen), "little")

    oracles = {
        "prmt.b32": permuted,
        "lop3.b32 %0, %1, %2, %3, 0x1a;": lambda a, b, c: (a & b | c) ^ a,
        "shf.l.wrap.b32": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
        "shf.l.clamp.b32": lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
        "shf.r.wrap.b32": lambda a, b, c: (b << 32 | a) >> c % 32,
        "shf.r.clamp.b32": lambda a, b, c: (b << 32 | a) >> min(c, 32),
        "bmsk.wrap.b32 %0, %1, %2;": lambda a, b, c: (2 ** (b % 32) - 1) << a % 32,
        "slct.u32.s32": lambda a, b, c: a if c < 2**31 else b,
        ".reg .b16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, l};": lambda a, b, c: a >> 16 | a << 16,
        ".reg .b8 w, x, y, z; mov.b32 {w, x, y, z}, %1; mov.b32 %0, {z, y, x, w};": lambda a, b, c: (
            int.from_bytes(a.to_bytes(4, "big"), "little")
        ),
        ".reg .b64 t; mov.b64 t, {%1, %2}; shl.b64 t, t, 8; mov.b64 {_, %0}, t;": lambda a, b, c: (
            b << 8 | a >> 24
        ),
        ".reg .pred p, q, r; .reg .b32 t; setp.ne.u32 r, %3, 0; setp.lo.and.u32 p|q, %1, %2, !r;"
        "selp.u32 t, 1, 0, p; @q add.u32 t, t, 2; @!r add.u32 t, t, 4; mov.u32 %0, t;": lambda a, b, c: (
            0 if c else 5 if a < b else 6
        ),
    }
    cases = [(ptx, 32, (32, 32, 32), integer_rows(32, 3), oracle) for ptx, oracle in oracles.items()]
    check(cases + [case for width in WIDTHS for case in bit_cases(width)])


@pytest.mark.parametrize("w", [32, 64])
def test_carry_chains(w):
    oracles = {
        "add.cc.U t, %1, %2; addc.cc.U t, %3, %2; addc.U %0, 0, 0;": lambda a, b, c: (
            c + b + (a + b >> w) >> w
        ),
        "sub.cc.U t, %1, %2; subc.cc.U t, %3, %2; subc.U %0, 0, 0;": lambda a, b, c: (
            c - b + (a - b >> w) >> w
        ),
        "mad.lo.cc.U t, %1, %2, %3; madc.hi.U %0, %1, %2, 0;": lambda a, b, c: a * b + c >> w,
    }
    typed = {f".reg .b{w} t; " + ptx.replace("U", f"u{w}"): oracle for ptx, oracle in oracles.items()}
    check([(ptx, w, (w, w, w), integer_rows(w, 3), oracle) for ptx, oracle in typed.items()])


def to_float(bits, width):
    return float(np.array(bits, f"u{width // 8}").view(FLOATS[width]))


def to_bits(value, width):
    return int(np.array(value, FLOATS[width]).view(f"u{width // 8}"))


def rounded(exact, width, mode):
    """The bits of a non-zero fraction in a float format, by IEEE 754's definition."""
    info = np.finfo(FLOATS[width])
    magnitude = abs(exact)
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent -= magnitude < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    outward = mode == ("rp" if exact > 0 else "rm")
    result = unit * (round if mode == "rn" else math.ceil if outward else math.floor)(magnitude / unit)
    if result > float(info.max):
        result = math.inf if outward or mode == "rn" else info.max
    return to_bits(float(result) if exact > 0 else -float(result), width)


def is_nan(width):
    return lambda bits: math.isnan(to_float(bits, width))


def float_rows(width, count):
    rng = np.random.default_rng(width)
    info = np.finfo(FLOATS[width])
    edges = [0.0, 1, 2.5, 1 + info.eps, info.smallest_subnormal, info.tiny, info.max, math.inf, math.nan]
    bits = [to_bits(sign * value, width) for value in edges for sign in (1, -1)]
    rows = [
        (*row, bits[k % 17])[:count] for k, row in enumerate(itertools.product(bits, repeat=min(count, 2)))
    ]
    rows += [tuple(random_bits(rng, width) for _ in range(count)) for _ in range(40)]
    return rows + [tuple(to_bits(x, width) for x in 99 * rng.standard_normal(count)) for _ in range(40)]


def square_root(x):
    """Near enough to the root to round as it does, and exact if the root is."""
    scaled = int(x * 4**1200)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2**1201)


ARITHMETIC = {
    "add": (2, operator.add),
    "sub": (2, operator.sub),
    "mul": (2, operator.mul),
    "div": (2, operator.truediv),
    "rcp": (1, lambda a: 1 / a),
    "sqrt": (1, lambda a: square_root(a) if isinstance(a, Fraction) else np.sqrt(a)),
    "fma": (3, lambda a, b, c: a * b + c),
}


def arithmetic_oracle(name, width, mode):
    function = ARITHMETIC[name][1]

    def oracle(*row):
        values = [to_float(bits, width) for bits in row]
        if all(map(math.isfinite, values)):
            with contextlib.suppress(ZeroDivisionError, ValueError):
                exact = function(*map(Fraction, values))
                if exact:
                    return rounded(exact, width, mode)
        # What remains depends only on signs, zeros and infinities.
        units = [np.float64(math.copysign(1, x) if x and math.isfinite(x) else x) for x in values]
        with np.errstate(all="ignore"):
            result = function(*units)
            if result == 0 and mode == "rm" and name in ("add", "sub", "fma"):
                result = -function(*[x if name == "fma" and k == 1 else -x for k, x in enumerate(units)])
        return is_nan(width) if math.isnan(result) else to_bits(result, width)

    return oracle


def with_float_registers(instruction, result, sources):
    """PTX for an instruction on floats whose bits arrive and leave in integer registers."""
    names = [f"t{k}" for k in range(len(sources) + 1)]
    declared = [f".reg .{kind} {name};" for kind, name in zip([result, *sources], names, strict=True)]
    moves = [f"mov.b{kind[1:]} t{k}, %{k};" for k, kind in enumerate(sources, 1)]
    finish = "selp.u32 %0, 1, 0, t0;" if result == "pred" else f"mov.b{result[1:]} %0, t0;"
    return " ".join([*declared, *moves, f"{instruction} {', '.join(names)};", finish])


@pytest.mark.parametrize("w", [32, 64])
def test_float_arithmetic_in_every_rounding_mode(w):
    cases = []
    for (name, (count, _)), mode in itertools.product(ARITHMETIC.items(), MODES):
        ptx = with_float_registers(f"{name}.{mode}.f{w}", f"f{w}", [f"f{w}"] * count)
        cases.append((ptx, w, (w,) * count, float_rows(w, count), arithmetic_oracle(name, w, mode)))
    check(cases)


@pytest.mark.parametrize("w", [32, 64])
def test_float_comparisons_and_signs(w):
    def case(instruction, count, function, result=f"f{w}"):
        def oracle(*row):
            value = function(*[to_float(bits, w) for bits in row])
            return value if result == "pred" else is_nan(w) if math.isnan(value) else to_bits(value, w)

        ptx = with_float_registers(f"{instruction}.f{w}", result, [f"f{w}"] * count)
        return ptx, 32 if result == "pred" else w, (w,) * count, float_rows(w, count), oracle

    def extreme(pick):
        def function(*pair):
            numbers = [x for x in pair if not math.isnan(x)]
            return pick(numbers, key=lambda x: (x, math.copysign(1, x)), default=math.nan)

        return function

    def unordered(a, b):
        return math.isnan(a) or math.isnan(b)

    tiny = float(np.finfo(FLOATS[w]).tiny)
    cases = [
        case("min", 2, extreme(min)),
        case("max", 2, extreme(max)),
        case("neg", 1, operator.neg),
        case("abs", 1, abs),
        case("copysign", 2, lambda a, b: math.copysign(b, a)),
        case("setp.nan", 2, unordered, "pred"),
        case("setp.num", 2, lambda a, b: not unordered(a, b), "pred"),
        case("testp.finite", 1, math.isfinite, "pred"),
        case("testp.infinite", 1, math.isinf, "pred"),
        case("testp.notanumber", 1, math.isnan, "pred"),
        case("testp.number", 1, lambda a: not math.isnan(a), "pred"),
        case("testp.subnormal", 1, lambda a: 0 < abs(a) < tiny, "pred"),
        case("testp.normal", 1, lambda a: a == 0 or tiny <= abs(a) < math.inf, "pred"),
    ]
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        test = getattr(operator, name)
        cases.append(case(f"setp.{name}", 2, lambda a, b, f=test: not unordered(a, b) and f(a, b), "pred"))
        cases.append(case(f"setp.{name}u", 2, lambda a, b, f=test: unordered(a, b) or f(a, b), "pred"))
    check(cases)


INTEGER_TYPES = [kind + str(width) for kind in "us" for width in (8, *WIDTHS)]
FLOAT_TYPES = ["f16", "f32", "f64"]
TO_WHOLE = {"rni": round, "rzi": math.trunc, "rmi": math.floor, "rpi": math.ceil}


def clamped(value, to):
    width = int(to[1:])
    low = -(2 ** (width - 1)) if to[0] == "s" else 0
    return min(max(value, low), low + 2**width - 1)


def converted(bits, to, source, modifier):
    to_width, width = int(to[1:]), int(source[1:])
    value = to_float(bits, width) if source[0] == "f" else signed(bits, width) if source[0] == "s" else bits
    if to[0] != "f":
        if math.isnan(value):
            return 2 ** (to_width - 1) if source == "f64" or to_width == 64 else 0
        if modifier in TO_WHOLE:
            return clamped(TO_WHOLE[modifier](value) if math.isfinite(value) else value, to)
        return clamped(value, to) if modifier == "sat" else value
    if math.isnan(value):
        return is_nan(to_width)
    if modifier in TO_WHOLE and math.isfinite(value):
        value = math.copysign(TO_WHOLE[modifier](value), value)
    if value == 0 or math.isinf(value) or modifier not in MODES:
        return to_bits(value, to_width)
    return rounded(Fraction(value), to_width, modifier)


def conversion_modifiers(to, source):
    if source[0] == "f":
        return TO_WHOLE if to[0] != "f" or to == source else MODES if to < source else [""]
    if to[0] == "f":
        return MODES
    holds_all = all(clamped(clamped(edge, source), to) == clamped(edge, source) for edge in (-(2**64), 2**64))
    return [""] if holds_all else ["", "sat"]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("source", INTEGER_TYPES + FLOAT_TYPES)
def test_conversions(source):
    width = int(source[1:])
    rows = (float_rows if source[0] == "f" else integer_rows)(width, 1)
    if source in ("f32", "f64"):
        edges = [0.5, 1.5, 255.5, 2049, 2051, 65504, 65519, 65520, 65536, 2**31, 2**32, 2**63, 2**64]
        edges += [2**-25, 3 * 2**-25, 2**-25 + 2**-60, 2**-14 - 2**-26, 2049 + 2**-40]
        rows += [(to_bits(sign * value, width),) for value in edges for sign in (1, -1)]
    cases = []
    for to in INTEGER_TYPES + FLOAT_TYPES:
        for modifier in conversion_modifiers(to, source):
            instruction = ".".join(filter(None, ["cvt", modifier, to, source]))
            registers = [kind if kind[0] == "f" else f"b{max(int(kind[1:]), 16)}" for kind in (to, source)]
            ptx = with_float_registers(instruction, registers[0], registers[1:])
            oracle = functools.partial(converted, to=to, source=source, modifier=modifier)
            cases.append((ptx, int(to[1:]), (width,), rows, oracle))
    check(cases)


def test_open_results_are_awkward():
    nan = to_bits(math.nan, 32)
    unary = [with_float_registers(f"{name}.f32", "f32", ["f32"]) for name in ("neg", "abs", "sqrt.rn")]
    floats = evaluate([(ptx, 32, (32,), [(nan,)]) for ptx in unary])
    assert all(is_nan(32)(bits) and bits not in (nan, nan + 2**31) for (bits,) in floats)
    integers = evaluate([(f"{name}.u32", 32, (32, 32), [(7, 0)]) for name in ("div", "rem")])
    assert all(bits not in (0, 7, 2**32 - 1) for (bits,) in integers)
    shuffled = run(
        "KERNEL k(int *y) { if (T < 16) y[T] = __shfl_down_sync(0xffff, 1, 8); }", np.zeros(16, "i4")
    )
    assert shuffled[:8].tolist() == [1] * 8
    assert not np.isin(shuffled[8:], [0, 1]).any()
