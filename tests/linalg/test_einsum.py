"""`einsum` against NumPy on whole numbers, where NumPy is exact, and against rational arithmetic."""

from fractions import Fraction

import isobit as ib
import numpy as np
import pytest
from support import assert_same, rounded
from support.against_numpy import assert_matches_numpy

CASES = {
    "ij,jk": [(3, 4), (4, 5)],
    "ii": [(4, 4)],
    "ba": [(2, 3)],
    "iji->ij": [(3, 2, 3)],
    "ij->": [(0, 3)],
    "ij->j": [(1, 3)],
    "bA,Ac": [(2, 3), (3, 1)],
    "i,j->ji": [(3,), (4,)],
    "ij,ij->i": [(3, 1), (1, 4)],
    "ij,k->k": [(2, 3), (4,)],
    "ik,kj->ij": [(2, 0), (0, 3)],
    "...ij,...jk": [(2, 1, 3, 4), (5, 4, 2)],
    "i...i, ... -> ...": [(3, 2, 4, 3), (4,)],
    ",i": [(), (3,)],
    "ij,jk,kl->li": [(2, 9), (9, 3), (3, 4)],
    "i,j,ij,,k->k": [(3,), (4,), (3, 4), (), (1,)],
    "ab,bc,cd,da": [(2, 3), (3, 4), (4, 5), (5, 2)],
}


def whole(shape, dtype, seed=0):
    parts = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if dtype == "complex64" else parts[0]).astype(dtype)


def without_negative_zeros(got, want, note):
    assert_same(got + (0 if got.dtype != bool else False), want + (0 if want.dtype != bool else False), note)


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("subscripts", CASES)
def test_the_grammar(device, sample, subscripts):
    for dtype in sample(["float32", "int64", "complex64", "bool"], 1):
        operands = [whole(shape, dtype, k) for k, shape in enumerate(CASES[subscripts])]
        assert_matches_numpy(
            lambda xp, *x: xp.einsum(subscripts, *x), *operands, compare=without_negative_zeros
        )


def test_lists_of_subscripts_and_options():
    a, b = whole((2, 3, 4), "int16"), whole((4, 2), "float32")
    for work in [
        lambda xp, a, b: xp.einsum(a, [..., 1, 27], b, [27, 0]),
        lambda xp, a, b: xp.einsum(a, [0, 1, 2], b, (2, 0), [1]),
        lambda xp, a, b: np.einsum("ijk,ki->j", a, b, optimize=True),
        lambda xp, a, b: xp.einsum("ijk,ki->j", a, b, dtype="f8"),
        lambda xp, a, b: xp.einsum("ijk,ki->j", a, b, dtype="i4", casting="unsafe"),
        lambda xp, a, b: xp.einsum("ijk,ki->j", a, b, out=xp.zeros(3)),
        lambda xp, a, b: xp.einsum("ijk,kl", a, b, order="F").flags.f_contiguous,
        lambda xp, a, b: xp.einsum("ijk->ij", a, order="F").flags.f_contiguous,
    ]:
        assert_matches_numpy(work, a, b, compare=without_negative_zeros)


def test_a_diagonal_can_be_written(device):
    x = ib.zeros((3, 3))
    ib.einsum("ii->i", x)[:] = 1
    assert x.tolist() == np.eye(3).tolist()


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("subscripts", ["ij,jk->ik", "ij,jk->k", "ij,jk->", "ij,kl->l"])
def test_two_operands_are_exact(device, subscripts):
    rng = np.random.default_rng(1)
    a, b = (np.ldexp(rng.normal(size=(5, 5)), rng.integers(-20, 20, (5, 5))).astype("f4") for _ in range(2))
    a[4] = -a[:4].sum(0)
    exact = np.einsum(subscripts, *(np.vectorize(lambda v: Fraction(float(v)), "O")(x) for x in (a, b)))
    want = np.vectorize(lambda v: rounded(v, a.dtype), "f")(exact)
    assert_same(ib.einsum(subscripts, ib.asarray(a), ib.asarray(b)), want)


def test_wide_integers_are_not_rounded_first():
    x, signs = ib.asarray([2**60 + 1, -(2**60)]), ib.asarray([1, -1])
    assert ib.einsum("i,i", x, ib.ones(2)).item() == 1
    assert ib.einsum("i,i", x, ib.ones(2, "c16")).item() == 1
    assert ib.einsum("i,i", abs(x).astype("u8"), signs).item() == 1
    assert ib.einsum("i,i", x, abs(signs), dtype="f8").item() == 1
    assert ib.einsum("i->", x, dtype="f8").item() == 1
    assert ib.einsum("i->i", x, dtype="f8").dtype == "f8"


@pytest.mark.slow_on_gpu
def test_products_with_no_sum_have_numpys_bits(device):
    x = np.array([-1.1, 0, -0.0, 3e-30, np.inf], "f4")
    got, want = ib.einsum("i,j", ib.asarray(x), ib.asarray(x[:3])), np.einsum("i,j", x, x[:3])
    assert_same(got, np.where(np.isnan(want), np.nan, want))
    with ib.errstate(over="raise"), pytest.raises(FloatingPointError):
        ib.einsum("i,j", *[ib.full(2, 1e200)] * 2)


def test_steps_between_narrow_operands_do_not_underflow():
    tiny, huge = ib.full(2, 2.0**-100, "f4"), ib.full(2, 2.0**100, "f4")
    assert ib.einsum("i,i,i,i", tiny, tiny, huge, huge).item() == 2


def test_a_chain_is_taken_in_a_cheap_order():
    """Any pair but a matrix and the vector would take 10^12 products or a result of 800 MB."""
    matrix = ib.broadcast_to(ib.ones(1, device="cpu"), (10_000, 10_000))
    assert ib.einsum("ij,jk,k->i", matrix[:100], matrix[:, :100], matrix[0, :100])[0].item() == 1e6


def test_integers_do_not_wrap():
    x = ib.full(3, 100, "int8")
    for call in (lambda: ib.einsum("i->", x), lambda: ib.einsum("i,i", x, x), lambda: ib.einsum("i,j", x, x)):
        with pytest.raises(ib.IntegerOverflowError):
            call()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ij,jk", (2, 3), (4, 2)], "'j' has length 4 in operand 1, but also 3"),
        (["ii", (1, 3)], "'i' has length 3"),
        (["...,...", (2,), (3,)], "an axis of the ellipsis"),
        (["i", (2, 3)], r"shape \(2, 3\), but 1 subscripts"),
        (["ij...", (2,)], "but 2 subscripts"),
        (["i,j", (2,)], "for 2 operands"),
        (["i->j", (2,)], "'j' is in no operand"),
        (["i->ii", (2,)], "'i' twice"),
        (["...i->i", (2, 3)], "needs '...'"),
        (["i..j", (2, 3)], "must be letters"),
        (["i->i->i", (2,)], "must be letters"),
        ([(2,), [52]], "from 0 to 51"),
        (["i"], "at least one operand"),
    ],
)
def test_bad_subscripts_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ib.einsum(*(ib.ones(item) if isinstance(item, tuple) else item for item in arguments))


def test_host_arrays_and_unsafe_casts_are_refused():
    x = ib.ones(3)
    with pytest.raises(TypeError, match=r"einsum: argument 'operands\[1\]' is a host array"):
        ib.einsum("i,i", x, np.ones(3))
    with pytest.raises(TypeError, match="einsum"):
        ib.einsum("i,i", x, x, dtype="f4")
