"""Check the type stubs against the built extension, with mypy's stubtest. `make lint` runs it.

stubtest's own allowlist would pass over every fault of a name. This one passes over single messages.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent

CANNOT_BE_EXPRESSED = [
    # A method that is also a function has the function's name for its first parameter.
    r'Array\.\w+ is inconsistent, stub parameter "self" differs from runtime parameter "\w+"',
    # The slot for ** always has a third parameter, which isobit refuses.
    r'\.__[ri]?pow__ is inconsistent, stub does not have parameter "mod"',
    # In a fused function a traced value is typed as the Array that it stands in for.
    r"_core\.Traced\.\w+ is not present in stub",
    # All ufuncs are of one type. The stubs give each a subclass, to type its operands.
    r"_ufuncs\.\w+ variable differs from runtime type isobit\._core\.ufunc",
    r"_core\.ufunc cannot be subclassed at runtime",
    r"_core\.ufunc is a disjoint base at runtime",
]


def main() -> int:
    modules = [f"isobit.{stub.stem}" for stub in sorted(ROOT.glob("pkg/isobit/*.pyi"))]
    command = [sys.executable, "-m", "mypy.stubtest", "--concise", "--mypy-config-file=pyproject.toml"]
    done = subprocess.run([*command, *modules], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    lines = done.stdout.splitlines()
    faults = [line for line in lines if not re.search("|".join(CANNOT_BE_EXPRESSED), line)]
    for line in faults:
        print(line)
    return 1 if faults or (done.returncode and not lines) else 0


if __name__ == "__main__":
    sys.exit(main())
