# Written by tools/write_stubs.py.

from ._core import _Binary, _Ternary, _Unary

__all__ = [
    "abs",
    "absolute",
    "add",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "conj",
    "conjugate",
    "divide",
    "equal",
    "greater",
    "greater_equal",
    "invert",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "left_shift",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "not_equal",
    "positive",
    "right_shift",
    "signbit",
    "sqrt",
    "square",
    "subtract",
    "true_divide",
    "where",
]

abs: _Unary
absolute: _Unary
add: _Binary
bitwise_and: _Binary
bitwise_invert: _Unary
bitwise_left_shift: _Binary
bitwise_not: _Unary
bitwise_or: _Binary
bitwise_right_shift: _Binary
bitwise_xor: _Binary
conj: _Unary
conjugate: _Unary
divide: _Binary
equal: _Binary
greater: _Binary
greater_equal: _Binary
invert: _Unary
isfinite: _Unary
isinf: _Unary
isnan: _Unary
isneginf: _Unary
isposinf: _Unary
left_shift: _Binary
less: _Binary
less_equal: _Binary
logical_and: _Binary
logical_not: _Unary
logical_or: _Binary
logical_xor: _Binary
maximum: _Binary
minimum: _Binary
multiply: _Binary
negative: _Unary
not_equal: _Binary
positive: _Unary
right_shift: _Binary
signbit: _Unary
sqrt: _Unary
square: _Unary
subtract: _Binary
true_divide: _Binary
where: _Ternary
