"""Write the parts of the type stubs that follow from the op table. Run it with `make stubs`."""

from pathlib import Path
from types import ModuleType

from isobit import _ufuncs
from isobit.special import _ufuncs as special_ufuncs

PACKAGE = Path(__file__).parent.parent / "pkg" / "isobit"


def ufunc_stub(module: ModuleType, core: str, ternary: str) -> str:
    protocols = {1: "_Unary", 2: "_Binary", 3: ternary}
    imported = ", ".join(sorted(protocols.values()))
    lines = ["# Written by tools/write_stubs.py.", "", f"from {core} import {imported}", ""]
    lines += ["__all__ = [", *(f'    "{name}",' for name in module.__all__), "]", ""]
    lines += [f"{name}: {protocols[getattr(module, name).nin]}" for name in module.__all__]
    return "\n".join(lines) + "\n"


STUBS = {
    PACKAGE / "_ufuncs.pyi": ufunc_stub(_ufuncs, "._core", "_Ternary"),
    PACKAGE / "special" / "_ufuncs.pyi": ufunc_stub(special_ufuncs, ".._core", "_OfThree"),
}

if __name__ == "__main__":
    for path, text in STUBS.items():
        path.write_text(text)
