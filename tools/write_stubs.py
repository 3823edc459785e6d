"""Write the parts of the type stubs that follow from the op table. Run it with `make stubs`."""

from pathlib import Path

from isobit import _ufuncs

STUB = Path(__file__).parent.parent / "pkg" / "isobit" / "_ufuncs.pyi"
PROTOCOLS = {1: "_Unary", 2: "_Binary", 3: "_Ternary"}


def ufunc_stub() -> str:
    lines = ["# Written by tools/write_stubs.py.", "", "from ._core import _Binary, _Ternary, _Unary", ""]
    lines += ["__all__ = [", *(f'    "{name}",' for name in _ufuncs.__all__), "]", ""]
    lines += [f"{name}: {PROTOCOLS[getattr(_ufuncs, name).nin]}" for name in _ufuncs.__all__]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    STUB.write_text(ufunc_stub())
