"""PTX that ptxas turns into wrong machine code, unseen by the simulator: see docs/internals/simulator.md."""

import functools
import re

import isobit as ib
import numpy as np
import pytest
from support import all_pairs, assert_same, script, specials

# Each takes a namespace and three arrays.
PROGRAMS = {
    "widened negative": ("int16", lambda xp, a, b, c: (-a).astype("int32")),
    "widened absolute": ("int16", lambda xp, a, b, c: abs(a).astype("float32")),
    "compared absolute": ("int16", lambda xp, a, b, c: abs(a) > b),
    "equal negative": ("uint16", lambda xp, a, b, c: -a == b),
    "largest absolute": ("int16", lambda xp, a, b, c: abs(a).max()),
    "sum of negatives": ("int16", lambda xp, a, b, c: (-a).sum()),
    "largest of three": ("int32", lambda xp, a, b, c: xp.maximum(xp.maximum(-a, b), c)),
    "smallest of three": ("int32", lambda xp, a, b, c: xp.minimum(xp.minimum(a, -b), c)),
    "unspoken negative": ("int32", lambda xp, a, b, c: xp.maximum(xp.maximum(a - (a + b), a), c)),
    "narrowed negative": (
        "int64",
        lambda xp, a, b, c: xp.maximum(
            xp.maximum((-a).astype("int32"), b.astype("int32")), c.astype("int32")
        ),
    ),
}

# An instruction, and those that must not read its result.
TRAPS = {
    r"(?:neg|abs)\.s16": r"(?:cvt|setp|min|max|shr|div|rem|mul\.wide|mad\.wide)[\w.]*\.s16",
    r"neg\.s32": r"(?:min|max)\.s32",
}


def _is_lone_absolute(found, function):
    """From sm_100 on, |x| is max(x, -x), which is safe unless another min or max reads it."""
    operands = re.findall(r"%\w+", found)
    return (
        found.startswith("max.s32")
        and len(operands) == 3
        and re.search(rf"neg\.s32\s+{operands[2]}, {operands[1]};", function)
        and not re.search(rf"(?:min|max)\.s32\s[^;,]*,[^;]*{operands[0]}\b", function)
    )


def traps_in(ptx):
    """The instructions that read a result which they must not."""
    return [
        found
        for function in re.split(r"\.func|\.entry", ptx)
        for maker, reader in TRAPS.items()
        for register in re.findall(rf"\b{maker}\s+(%\w+)", function)
        for found in re.findall(rf"\b{reader}\s[^;,]*,[^;]*{register}\b", function)
        if not _is_lone_absolute(found, function)
    ]


def operands(dtype):
    a, b = all_pairs(specials(dtype), specials(dtype))
    return a, b, np.roll(a, 40)


@ib.unchecked_integers()
def fused(name):
    dtype, program = PROGRAMS[name]
    return ib.fuse(lambda a, b, c: program(ib, a, b, c))(*map(ib.asarray, operands(dtype)))


def checked():
    """Every integer op with its check, on a negation."""

    def every_op(a, b):
        names = "add subtract multiply gcd lcm power floor_divide remainder fmod".split()  # noqa: SIM905
        results = [getattr(ib, name)(*pair) for name in names for pair in ((-a, b), (-b, -a))]
        results += [-a, abs(-a), ib.square(-a), ib.reciprocal(-a), (-a).astype("int8").astype(a.dtype)]
        return functools.reduce(ib.bitwise_xor, results)

    for dtype in "int16", "int32":
        ib.fuse(every_op)(ib.full(1, -2, dtype), ib.full(1, 3, dtype))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_negation_wraps_and_keeps_its_sign_inside_a_program(device, name):
    dtype, program = PROGRAMS[name]
    assert_same(fused(name), program(np, *operands(dtype)))


def test_the_search_finds_each_trap():
    assert traps_in("abs.s16 %rs2, %rs1; cvt.rn.f32.s16 %f1, %rs2;")
    assert traps_in("neg.s32 %r2, %r1; max.s32 %r4, %r3, %r2;")
    assert traps_in("neg.s32 %r2, %r1; max.s32 %r3, %r1, %r2; max.s32 %r5, %r3, %r4;")
    assert not traps_in("neg.s32 %r2, %r1; or.b32 %r21, %r2, %r0; max.s32 %r4, %r3, %r21;")


# From sm_100 on, NVRTC is another compiler.
@pytest.mark.simulator
@pytest.mark.parametrize("card", ["sm_90", "sm_100", "sm_120"])
def test_no_kernel_holds_a_trap(tmp_path, card):
    source = """
        import sys
        sys.path.append("tests")
        from gpu.test_gpu_miscompiles import PROGRAMS, checked, fused
        for name in PROGRAMS:
            fused(name)
        checked()
    """
    script(source, ISOBIT_CACHE_DIR=tmp_path, GPUSIM_ARCH=card)
    texts = [path.read_bytes().decode("latin-1") for path in tmp_path.iterdir()]
    assert sum(bool(re.search("|".join(TRAPS), text)) for text in texts) >= len(PROGRAMS) // 2
    assert not [trap for text in texts for trap in traps_in(text.replace("\0", "\n"))]
