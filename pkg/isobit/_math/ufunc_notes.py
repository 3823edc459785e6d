"""What each ufunc's docstring says about how it differs from NumPy's. Its first sentence is in ops.def."""

_NOTES = {
    "An integer result that does not fit its dtype is an IntegerOverflowError, where NumPy wraps it.": (
        "absolute add floor_divide gcd lcm multiply negative power square subtract"
    ),
    "Integer division by zero is an IntegerDivisionError, where NumPy gives 0 and warns.": (
        "floor_divide fmod reciprocal remainder"
    ),
    "Unlike in NumPy, a 64-bit integer is not rounded to float64 first: every digit counts.": (
        "add equal greater greater_equal less less_equal not_equal subtract"
    ),
    "Between signed integers and uint64, an operand that float64 would round is an OverflowError.": (
        "floor_divide remainder"
    ),
    "Unlike NumPy's, a complex result is the same on every processor, and within 4 ULP by norm.": (
        "absolute divide multiply sqrt"
    ),
    "Unlike NumPy's, the result is the same on every processor, and within 1 ULP (complex: 4 by norm).": (
        "arccos arccosh arcsin arcsinh arctan arctan2 arctanh cbrt cos cosh exp exp2 expm1 "
        "log log10 log1p log2 sin sinh tan tanh"
    ),
    "Unlike NumPy's, a float result is the same on every processor.": (
        "float_power hypot logaddexp logaddexp2 power"
    ),
    "Unlike in NumPy, the result does not depend on the order of two zeros.": "fmax fmin maximum minimum",
    "Unlike in NumPy, a complex number with a NaN part always gives `nan+nanj`.": "sign",
    "Between the two zeros it gives the second in float16 too, where NumPy gives the first.": "nextafter",
    "Unlike NumPy's, it is a ufunc, and so takes `out`.": "isneginf isposinf where",
    "A Python int that the result's dtype cannot hold is an OverflowError, where NumPy wraps it.": "where",
}


def differences(name: str) -> str:
    """The paragraphs to append to a ufunc's docstring, each after a blank line."""
    return "".join(f"\n\n{note}" for note, names in _NOTES.items() if name in names.split())
