"""PTX that ptxas turns into wrong machine code, unseen by the simulator: see docs/internals/simulator.md."""

import re

import numpy as np
import pytest
from support import assert_same, script
from support.miscompiled_programs import PROGRAMS, fused, operands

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


@pytest.mark.slow_on_gpu(keep=1)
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
@pytest.mark.slow
@pytest.mark.simulator
@pytest.mark.parametrize("card", ["sm_90", "sm_100", "sm_120"])
def test_no_kernel_holds_a_trap(tmp_path, card):
    source = """
        from support.miscompiled_programs import PROGRAMS, checked, fused
        for name in PROGRAMS:
            fused(name)
        checked()
    """
    script(source, ISOBIT_CACHE_DIR=tmp_path, GPUSIM_ARCH=card)
    texts = [path.read_bytes().decode("latin-1") for path in tmp_path.iterdir()]
    assert sum(bool(re.search("|".join(TRAPS), text)) for text in texts) >= len(PROGRAMS) // 2
    assert not [trap for text in texts for trap in traps_in(text.replace("\0", "\n"))]
