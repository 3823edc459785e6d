# Written by tools/write_stubs.py.

from .._core import _Binary, _OfThree, _Unary

__all__ = [
    "beta",
    "betainc",
    "betaincc",
    "betaln",
    "digamma",
    "entr",
    "erf",
    "erfc",
    "erfcinv",
    "erfcx",
    "erfinv",
    "expit",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammaln",
    "gammasgn",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "j0",
    "j1",
    "k0",
    "k0e",
    "k1",
    "k1e",
    "log_expit",
    "log_ndtr",
    "logit",
    "ndtr",
    "ndtri",
    "psi",
    "rel_entr",
    "voigt_profile",
    "xlog1py",
    "xlogy",
]

beta: _Binary
betainc: _OfThree
betaincc: _OfThree
betaln: _Binary
digamma: _Unary
entr: _Unary
erf: _Unary
erfc: _Unary
erfcinv: _Unary
erfcx: _Unary
erfinv: _Unary
expit: _Unary
gamma: _Unary
gammainc: _Binary
gammaincc: _Binary
gammaln: _Unary
gammasgn: _Unary
i0: _Unary
i0e: _Unary
i1: _Unary
i1e: _Unary
j0: _Unary
j1: _Unary
k0: _Unary
k0e: _Unary
k1: _Unary
k1e: _Unary
log_expit: _Unary
log_ndtr: _Unary
logit: _Unary
ndtr: _Unary
ndtri: _Unary
psi: _Unary
rel_entr: _Binary
voigt_profile: _OfThree
xlog1py: _Binary
xlogy: _Binary
