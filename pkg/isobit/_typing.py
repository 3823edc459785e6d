"""Names for the kinds of argument that recur."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np

from ._core import Array

Scalar: TypeAlias = complex | np.number[Any] | np.bool
Operand: TypeAlias = Array | Scalar
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | tuple[int, ...] | None
Order: TypeAlias = str | None
DType: TypeAlias = np.dtype[Any] | type | str
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
