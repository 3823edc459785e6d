"""Reading stored pixels to the host in pieces: from a plain file, from tiles, or from memory."""

import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ._boxes import PIECE_BYTES, Box, Host, as_index, cut, shape_of, span, strides_of
from ._files import File
from ._hdus import Stored

# Pieces that one thread reads in turn. They are host arrays, unless Rice tiles are decoded on a GPU.
Run: TypeAlias = Generator[tuple[Box, Any], None, None]


class Pixels(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def is_sequential(self) -> bool:
        """Whether reading a part may cost as much as reading it all."""

    def runs(self, box: Box) -> Iterator[Run]:
        """Runs that cover the box in C order. Nothing is read or opened until a run is started."""


class Flat(NamedTuple):
    """Numbers in C order in a file."""

    file: File
    start: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def is_sequential(self) -> bool:
        return self.file.size is None

    def runs(self, box: Box) -> Iterator[Run]:
        parts = cut(box, strides_of(self.shape, self.dtype.itemsize), PIECE_BYTES)
        if self.file.is_plain:
            return (self._read([part], self.file.read_at) for part in parts)
        return iter([self._stream(parts)])

    def _read(self, parts: Iterable[Box], read: Callable[[int, int], Host]) -> Run:
        strides = strides_of(self.shape, self.dtype.itemsize)
        for part in parts:
            first = sum(axis.start * stride for axis, stride in zip(part, strides, strict=True))
            steps = [axis.step * stride for axis, stride in zip(part, strides, strict=True)]
            buffer = read(self.start + first, span(part, strides))
            yield part, np.ndarray(shape_of(part), self.dtype, buffer, strides=steps)

    def _stream(self, parts: Iterable[Box]) -> Run:
        with self.file.verified() as handle:
            yield from self._read(parts, functools.partial(self.file.read_from, handle))


class Tiles(NamedTuple):
    """A tile-compressed image of another codec than Rice, which astropy decodes."""

    hdu: Stored
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    tile: tuple[int, ...]
    offset: int  # which the writer added to the stored numbers
    is_sequential: bool = True

    def runs(self, box: Box) -> Iterator[Run]:
        yield self._decode(box)

    def _decode(self, box: Box) -> Run:
        is_lossy = self.hdu.header["ZCMPTYPE"] == "HCOMPRESS_1"
        # Such tiles may hold more than the image's dtype does, and astropy would wrap them.
        widens = self.dtype.kind in "iu" and self.dtype.itemsize < 4 and (is_lossy or self.offset)
        with self.hdu.in_astropy() as hdu:
            if widens:
                hdu._bintable.header["ZBITPIX"] = 32
            for part in cut(box, strides_of(self.shape, self.dtype.itemsize), PIECE_BYTES, self.tile):
                dense = hdu.section[tuple(slice(axis[0], axis[-1] + 1) for axis in part)]
                if widens:
                    limits = np.iinfo(self.dtype)
                    dense = np.clip(dense - self.offset, limits.min, limits.max).astype(self.dtype)
                yield part, dense[tuple(slice(None, None, axis.step) for axis in part)]


class InMemory(NamedTuple):
    data: Host
    is_sequential: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype

    def runs(self, box: Box) -> Iterator[Run]:
        parts = cut(box, strides_of(self.shape, self.dtype.itemsize), PIECE_BYTES)
        yield ((part, self.data[as_index(part)]) for part in parts)
