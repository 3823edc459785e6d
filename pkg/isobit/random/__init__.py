"""Random numbers of any dtype. A seed gives one stream, on every device and however draws are split."""

from .._publishing import publish
from ._generator import Generator, default_rng

__all__ = ["Generator", "default_rng"]

publish(__name__)
