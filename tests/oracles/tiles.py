"""astropy's own Rice codec and dither, for the self-test's cases."""

import numpy as np
from astropy.io.fits.hdu.compressed._codecs import Rice1
from astropy.io.fits.hdu.compressed._quantization import Quantize
from isobit._selftest.tiles import BLANK, SCALE, ZERO


def round_trip(rows):
    codec = Rice1(blocksize=32, bytepix=rows.itemsize, tilesize=rows.shape[1])
    return np.frombuffer(b"".join(map(codec.encode, rows)), np.uint8), rows


def unquantized(codes, dtype):
    options = {"dither_method": 1, "quantize_level": None, "bitpix": -8 * np.dtype(dtype).itemsize}
    rows = [Quantize(row=k, **options).decode_quantized(row, SCALE, ZERO) for k, row in enumerate(codes, 1)]
    return np.where(codes == BLANK, np.nan, np.array(rows))
