"""What `save`, `savez` and `savetxt` share."""

import errno
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arguments.nested_lists import bounded_throughout
from .._arguments.operands import require_plain
from .._core import Array
from .._runtime.strict_transfers import strict_transfers


def on_the_host(value: Any, function: str, argument: str) -> np.ndarray[Any, Any]:
    """Host data is welcome too, since nothing is computed, unless it would lose a mask or a unit."""
    if isinstance(value, Array):
        return value.get()
    require_plain(bounded_throughout(value, function), function, argument)
    with strict_transfers(False):
        return np.asarray(value)


def write_file(file: Any, suffix: str, write: Callable[[Any], None]) -> None:
    """Calls `write` with a file object as it is, or with a temporary path that replaces the given one."""
    from .atomic import save_to_path, target_of  # its imports would slow `import isobit` by a fifth

    if hasattr(file, "write"):
        return write(file)
    name = os.fsdecode(file)
    name += "" if name.endswith(suffix) else suffix
    if os.path.exists(name) and not os.path.isfile(name):
        return write(name)  # a pipe or a device has nothing to lose
    if os.path.exists(name) and not os.access(name, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    if not (target := target_of(name)).parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)

    def fill(draft: Any) -> None:
        # NumPy takes the format from the name that it is given, which a symbolic link's target may not share.
        alias = os.path.join(os.path.dirname(draft.name), os.path.basename(name))
        if alias != draft.name:
            os.symlink(draft.name, alias)
        write(alias)

    save_to_path(target, name, True, fill)
