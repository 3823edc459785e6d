"""Rice tiles from the standard's description alone, in files of any layout, sound or not."""

import itertools

import numpy as np
from astropy.io import fits

SPLIT_BITS, RAW_SPLIT = {1: 3, 2: 4, 4: 5}, {1: 6, 2: 14, 4: 25}


def packed(bits):
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))


def rice_code(values, bytepix, block=32, rng=None):
    """With `rng`, a block's split is often a poor one, so that some codes are long."""
    width, values = 8 * bytepix, [int(value) for value in np.ravel(values)]
    half, raw = 1 << width - 1, RAW_SPLIT[bytepix]
    steps = [(b - a + half) % (2 * half) - half for a, b in itertools.pairwise([values[0], *values])]
    folded = [2 * step if step >= 0 else -2 * step - 1 for step in steps]
    text = [f"{values[0] % (2 * half):0{width}b}"]
    for first in range(0, len(folded), block):
        part = folded[first : first + block]
        split = (sum(part) // len(part)).bit_length() + (int(rng.integers(-2, 2)) if rng else 0)
        split = min(max(split, 0), raw) if any(part) else -1
        text.append(f"{split + 1:0{SPLIT_BITS[bytepix]}b}")
        if split == raw:
            text += [f"{x:0{width}b}" for x in part]
        elif split >= 0:
            text += ["0" * (x >> split) + f"{1 << split | x % (1 << split):b}" for x in part]
    return packed("".join(text))


def write_table(path, shape, tile, bitpix, columns, descriptor="P", gap=0, **cards):
    """A column is an array of numbers, or a list of each tile's bytes or array. The heap runs backwards."""
    letters = {"u1": "B", "i2": "I", "i4": "J", "f4": "E", "f8": "D"}
    fields, layout, heap = {}, {}, b""
    for k, (label, column) in enumerate(columns.items(), 1):
        if isinstance(column, list):
            arrays = [np.frombuffer(x, "u1") if isinstance(x, bytes) else x for x in column]
            fields[label] = np.zeros((len(column), 2), ">i4" if descriptor == "P" else ">i8")
            for row, array in reversed(list(enumerate(arrays))):
                fields[label][row] = array.size, len(heap)
                heap += array.astype(array.dtype.newbyteorder(">")).tobytes()
            form = f"1{descriptor}{letters[arrays[0].dtype.str[1:]]}"
        else:
            fields[label], form = column.astype(column.dtype.newbyteorder(">")), letters[column.dtype.str[1:]]
        layout |= {f"TTYPE{k}": label, f"TFORM{k}": form}
    rows = np.hstack([field.reshape(len(field), -1).view("u1") for field in fields.values()])
    header = {"XTENSION": "BINTABLE", "BITPIX": 8, "NAXIS": 2, "NAXIS1": rows.shape[1], "NAXIS2": len(rows)}
    header |= {"PCOUNT": gap + len(heap), "GCOUNT": 1, "TFIELDS": len(fields), **layout}
    header |= {"THEAP": rows.size + gap} if gap else {}
    header |= {"ZIMAGE": True, "ZCMPTYPE": "RICE_1", "ZBITPIX": bitpix, "ZNAXIS": len(shape)}
    for k in range(1, len(shape) + 1):
        header |= {f"ZNAXIS{k}": shape[-k], f"ZTILE{k}": tile[-k]}
    data = rows.tobytes() + b"\xff" * gap + heap
    text = fits.PrimaryHDU().header.tostring() + fits.Header(header | cards).tostring()
    path.write_bytes(text.encode() + data + bytes(-len(data) % 2880))
    return path


def settings(bytepix, block=32):
    return {"ZNAME1": "BLOCKSIZE", "ZVAL1": block, "ZNAME2": "BYTEPIX", "ZVAL2": bytepix}


def frame(dtype, shape, seed=0):
    """Integers with flat stretches, noise of every strength and spikes, so with every kind of block."""
    rng, size, width = np.random.default_rng(seed), int(np.prod(shape)), 8 * np.dtype(dtype).itemsize
    strength = np.repeat(rng.integers(-3, width + 3, size // 70 + 1).clip(0, width), 70)[:size]
    values = rng.integers(0, 2**strength) + (rng.random(size) < 0.01) * 2 ** rng.integers(0, width, size)
    return (values + 77).astype(dtype).reshape(shape)
