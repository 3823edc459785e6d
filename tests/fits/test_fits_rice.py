"""Rice tiles, read and written, against astropy and against a plain encoder."""

import gzip
import io
import warnings

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from gpusim import control
from isobit.fits import _files, _loading, _new_tiles
from isobit.fits._tiles import reading, rice
from support import assert_same, random_bits
from support.fits_files import patch, pixels
from support.real_frames import real_frame
from support.rice_files import frame, packed, rice_code, settings, write_table

s = np.s_


@pytest.fixture
def path(tmp_path):
    return tmp_path / "frame.fz"


def small_pieces(monkeypatch, room):
    for name in ("ROOM", "CPU_ROOM", "GPU_ROOM"):
        monkeypatch.setattr(_loading, name, room)


@pytest.mark.slow_on_gpu(keep=3)
@pytest.mark.parametrize("block", [1, 7, 16, 32, 300])
@pytest.mark.parametrize("dtype", ["u1", "i2", "i4"])
def test_every_width_and_block_size(device, path, monkeypatch, dtype, block):
    monkeypatch.setattr(rice, "SLICE", 520)
    want, bytepix, rng = frame(dtype, (3, 1203)), np.dtype(dtype).itemsize, np.random.default_rng(block)
    codes = {"COMPRESSED_DATA": [rice_code(row, bytepix, block, rng) for row in want]}
    write_table(path, want.shape, (1, 1203), 8 * bytepix, codes, **settings(bytepix, block))
    assert_same(ib.asarray(fits.getdata(path)), want)
    assert_same(ib.fits.getdata(path), want)


@pytest.mark.simulator
def test_tiles_cross_to_a_gpu_compressed(gpu, path):
    counts = np.random.default_rng(0).poisson(20, (16, 2000)).astype("i2")
    fits.CompImageHDU(counts).writeto(path)
    with control.counting() as used:
        image = ib.fits.getdata(path)
    assert used.bytes_to_device < counts.nbytes / 2
    assert used.bytes_to_host <= 8  # the flag of a damaged tile
    assert_same(image, counts)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("dtype", "bitpix", "bytepix"), [("i2", 16, 4), ("u1", 8, 4), ("u1", 16, 1), ("i2", 32, 2), ("i4", 64, 4)]
)
def test_codes_of_another_width_than_the_pixels(device, path, dtype, bitpix, bytepix):
    want = frame(dtype, (5, 90))
    codes = {"COMPRESSED_DATA": [rice_code(row, bytepix) for row in want]}
    write_table(path, want.shape, (1, 90), bitpix, codes, "Q", gap=13, **settings(bytepix))
    assert_same(ib.fits.getdata(path), want.astype("u1" if bitpix == 8 else f"i{bitpix // 8}"))


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("tile", [(1, 1, 37), (1, 4, 9), (2, 5, 37), (3, 11, 37), (1, 11, 3)])
def test_sections_of_ragged_tiles(device, path, monkeypatch, dtype, tile):
    image = frame(dtype, (3, 11, 37)) if dtype == "u2" else pixels(dtype, (3, 11, 37))
    fits.CompImageHDU(image, tile_shape=tile, quantize_method=1, dither_seed=9990).writeto(path)
    want = fits.getdata(path)
    assert_same(ib.fits.getdata(path), want)
    small_pieces(monkeypatch, 3000)
    for section in (
        ...,
        s[2, 10, 36],
        s[::2, 1::4, 5::9],
        s[::-1, 9:2:-3, 30:3:-2],
        s[1:, ::10, 8::13],
        s[:0],
    ):
        assert_same(ib.fits.getdata(path, section=section), want[section], section)


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("method", [-1, 1, 2])
def test_quantized_floats_have_astropys_bits(device, path, dtype, method):
    image = pixels(dtype, (4, 20_500))  # a tile takes three rounds of the dither
    image[0, ::50], image[1, ::30], image[2] = np.nan, 0, 1.25  # the flat row falls back to gzip
    image[2, 5] = np.nan
    fits.CompImageHDU(image, quantize_method=method, dither_seed=9999).writeto(path)
    with fits.open(path, disable_image_compression=True) as hdus:
        assert len(hdus[1].data["GZIP_COMPRESSED_DATA"][2])
    want = fits.getdata(path)
    assert (want[1, ::30] == 0).all() == (method != 1)
    assert_same(ib.fits.getdata(path), want)
    assert_same(ib.fits.getdata(path, section=s[1:, 9000::7]), want[1:, 9000::7])


@pytest.mark.parametrize("name", ["m13_rice", "compressed_with_nan", "k4m_160319_075112_ooi_zd_ls9.CCD3"])
def test_real_frames(device, name):
    path = real_frame(name)
    assert_same(ib.fits.getdata(path), fits.getdata(path))


def test_blank_columns_and_uncompressed_tiles(device, path):
    codes, plain = frame("i4", (3, 40)), np.float32([-0.0, np.inf, *range(38)])
    columns = {
        "ZBLANK": codes[:, 7],
        "COMPRESSED_DATA": [rice_code(codes[0], 4), b"", rice_code(codes[2], 4)],
        "UNCOMPRESSED_DATA": [plain[:0], plain, plain[:0]],
        "ZSCALE": np.float64([0.1, 0, 3e-5]),
        "ZZERO": np.float64([5, 0, -1e3]),
    }
    write_table(path, (3, 40), (1, 40), -32, columns, ZQUANTIZ="SUBTRACTIVE_DITHER_1", ZDITHER0=1)
    want = fits.getdata(path)
    assert np.isnan(want[::2, 7]).all()
    assert_same(ib.fits.getdata(path), want)
    assert_same(ib.fits.getdata(patch(path, "ZDITHER0", "")), want)  # CFITSIO's default

    counts = np.int16([[1, 2, 3], [1, 2, 3]])
    columns = {"COMPRESSED_DATA": [rice_code(row, 2) for row in counts], "ZBLANK": np.int32([1, 3])}
    write_table(path, (2, 3), (1, 3), 16, columns, BLANK=-9, **settings(2))
    assert_same(ib.fits.getdata(path), np.float32([[np.nan, 2, 3], [1, 2, np.nan]]))


def test_the_standards_exact_zero_and_cfitsios(device, path):
    columns = {"COMPRESSED_DATA": [rice_code([1 - 2**31, 2 - 2**31, -(2**31)], 4)], "ZSCALE": np.ones(1)}
    cards = {"ZQUANTIZ": "SUBTRACTIVE_DITHER_2", "ZDITHER0": 1}
    write_table(path, (3,), (3,), -32, columns, ZBLANK=-(2**31), **cards)
    assert_same(ib.fits.getdata(path), np.float32([0, 0, np.nan]))
    write_table(
        path,
        (2,),
        (2,),
        -32,
        columns | {"COMPRESSED_DATA": [rice_code([1 - 2**31, 2 - 2**31], 4)]},
        ZBLANK=1 - 2**31,
        **cards,
    )
    assert_same(ib.fits.getdata(path), np.float32([np.nan, 0]))


def test_file_objects_and_packed_files(device, path):
    fits.CompImageHDU(want := frame("u2", (20, 33)), tile_shape=(3, 10)).writeto(path, checksum=True)
    for content in (path.read_bytes(), gzip.compress(path.read_bytes())):
        with ib.strict_transfers():
            whole, part = (ib.fits.getdata(io.BytesIO(content), section=at) for at in (..., s[5::7, 12]))
        assert_same(whole, want)
        assert_same(part, want[5::7, 12])


def test_only_the_tiles_that_are_needed_are_read(path, monkeypatch):
    def counted(file, offset, count, read_at=_files.File.read_at):
        counts.append(count)
        return read_at(file, offset, count)

    fits.CompImageHDU(want := pixels("i2", (400, 400)), tile_shape=(40, 40)).writeto(path)
    monkeypatch.setattr(_files.File, "read_at", counted)
    for section, tiles in [(s[50:60, 70:90], 2), (s[::200, ::200], 4), (s[:, 5], 10)]:
        counts = []
        assert_same(ib.fits.getdata(path, section=section), want[section])
        assert 3200 * tiles < sum(counts) < 3400 * tiles + 1024
    fits.CompImageHDU(want).writeto(path, overwrite=True)
    counts = []
    assert_same(ib.fits.combine([path], memory=2e6).image, want.astype("f4"))
    assert (max(counts) < want.nbytes / 10, sum(counts) < 1.1 * want.nbytes) == (True, True)


@pytest.mark.parametrize("tile", [(1, 60), (7, 9), (30, 60)])
def test_strips_of_tiles_high_and_low(path, monkeypatch, tile):
    monkeypatch.setattr(reading, "PIECE_BYTES", 200)
    monkeypatch.setattr(reading.RiceTiles.runs, "__defaults__", ("cpu", 1000))
    fits.CompImageHDU(want := frame("i2", (30, 60)), tile_shape=tile).writeto(path)
    assert_same(ib.fits.combine([path] * 2, memory=30_000).image, want.astype("f4"))


SOUND = rice_code(frame("i2", 100, 3), 2)


@pytest.mark.parametrize(
    ("code", "bytepix", "cause"),
    [
        (SOUND[:-1], 2, "not a Rice code"),
        (SOUND[:20], 2, "not a Rice code"),
        (SOUND + b"\0", 2, "not a Rice code"),
        (SOUND[:2], 2, "too few bytes"),
        (SOUND + bytes(600), 2, "too many bytes"),
        (b"", 2, "has no bytes"),
        (packed("0" * 8 + "000" * 4 + "1"), 1, "not a Rice code"),  # a bit in the padding
        (packed("0" * 32 + "11011" + "1" * 27 * 32 + "00000" * 3), 4, "not a Rice code"),  # no such split
        (packed("0" * 16 + "0001") + bytes(300), 2, "not a Rice code"),  # zeros without end
        (
            packed("0" * 8 + "110" + "0" * 16 + "100000" * 32 + "000" * 3),
            1,
            "not a Rice code",
        ),  # 512 in a byte
        (rice_code([2**15] * 100, 4), 4, "that int16 pixels cannot"),
    ],
    ids=range(11),
)
def test_a_damaged_tile_is_an_error_that_names_it(device, path, code, bytepix, cause):
    good = rice_code(np.arange(100), bytepix)
    for k in range(3):  # first in the heap, and last
        codes = {"COMPRESSED_DATA": [code if row == k else good for row in range(3)]}
        write_table(path, (3, 100), (1, 100), 16, codes, **settings(bytepix))
        with pytest.raises(ib.fits.FileError, match=rf"frame\.fz\[1\] is damaged: tile {k + 1} .*{cause}"):
            ib.fits.getdata(path)
    assert_same(ib.fits.getdata(path, section=1), np.arange(100, dtype="i2"))


@pytest.mark.parametrize("words", [(9, -1), (-1, 0), (9, 2**63 - 1), (2**63 - 1, 0), (len(SOUND), 1)])
def test_a_descriptor_that_points_outside_the_heap(path, words):
    content = bytearray(write_table(path, (100,), (100,), 16, {"COMPRESSED_DATA": [SOUND]}, "Q").read_bytes())
    content[5760:5776] = np.array(words, ">i8").tobytes()
    path.write_bytes(content)
    with pytest.raises(OSError, match=r"frame\.fz.*tile 1 lies outside the heap"):
        ib.fits.getdata(path)


def test_a_damaged_gzip_tile(path):
    sound = gzip.compress(bytes(40))
    for content in (sound[:-1], sound + b"\0", sound[:-8] + bytes(8), gzip.compress(bytes(10**5)), b"text"):
        write_table(path, (10,), (10,), -32, {"COMPRESSED_DATA": [b""], "GZIP_COMPRESSED_DATA": [content]})
        with pytest.raises(OSError, match=r"frame\.fz.*tile 1 does not have exactly its pixels"):
            ib.fits.getdata(path)


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ({"ZVAL1": 0}, "BLOCKSIZE = 0"),
        ({"ZVAL1": -32}, "ZVAL1 = -32"),
        ({"ZVAL2": 8}, "BYTEPIX = 8"),
        ({"THEAP": 1}, "THEAP = 1"),
        ({"THEAP": 10**6}, "THEAP = 1000000"),
        ({"TFORM1": "1PJ"}, "cannot have the format 1PJ"),
        ({"TFORM1": "1QB"}, "NAXIS1 is 8"),
        ({"TTYPE1": "DATA"}, "no column COMPRESSED_DATA"),
        ({"GCOUNT": 0}, "GCOUNT = 1"),
        ({"ZBITPIX": -32, "ZQUANTIZ": "NONE"}, "ZQUANTIZ = 'NONE'"),
        ({"ZNAXIS1": 10**9, "ZTILE1": 10**9}, "too few bytes"),
        ({"ZNAXIS1": 10**12, "ZTILE1": 10**12}, "the limit is"),
    ],
)
def test_a_header_that_misdescribes_its_tiles(path, cards, cause):
    write_table(path, (100,), (100,), 16, {"COMPRESSED_DATA": [SOUND]}, **settings(2) | cards)
    with pytest.raises(OSError, match=rf"frame\.fz.*{cause}"):
        ib.fits.getdata(path, section=s[:5])


def test_a_wrong_bit_that_only_the_checksum_shows(device, path):
    fits.CompImageHDU(want := pixels("i2", (9, 51))).writeto(path, checksum=True)
    assert_same(ib.fits.getdata(path), want)
    content = bytearray(path.read_bytes())
    content[5760 + 9 * 8] ^= 1  # in the first pixel
    path.write_bytes(content)
    assert (fits.getdata(path) != want).any()
    for read in (ib.fits.getdata, lambda path: ib.fits.combine([path], memory=9000, device="cpu")):
        with pytest.raises(OSError, match=r"frame\.fz\[1\] is damaged.*DATASUM"):
            read(path)


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content))
        match rng.integers(5):
            case 0:
                content[at : at + rng.integers(3)] = rng.bytes(rng.integers(1, 3))
            case 1:
                content[at : at + 12] = bytes([rng.choice([0, 255])]) * len(content[at : at + 12])
            case _:
                content[at] ^= 1 << rng.integers(8)
    return bytes(content)


def plainly_decoded(code, count, bytepix, block):
    """The pixels, or None if the code is not exactly theirs."""
    bits, width, at = "".join(f"{byte:08b}" for byte in code), 8 * bytepix, 0
    raw, values = {1: 6, 2: 14, 4: 25}[bytepix], []

    def take(length):
        nonlocal at
        at += length
        return int(bits[at - length : at] or "0", 2)

    pixel = take(width)
    for k in range(count):
        if k % block == 0 and (split := take(2 + bytepix.bit_length()) - 1) > raw:
            return None
        folded = take(width) if split == raw else 0
        if 0 <= split < raw:
            zeros = (bits + "1" * (at + 1)).index("1", at) - at
            folded = take(zeros + 1) * zeros << split | take(split)
        if folded >> min(width + 1, 32):
            return None
        values.append(pixel := (pixel + (~(folded >> 1) if folded & 1 else folded >> 1)) % 2**width)
    return values if 0 <= len(bits) - at < 8 and "1" not in bits[at:] else None


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("dtype", ["u1", "i2", "i4"])
def test_mutated_tiles_are_refused_or_read_as_the_standard_says(device, path, monkeypatch, dtype):
    monkeypatch.setattr(rice, "SLICE", 96)
    rng, bytepix, refused = np.random.default_rng(1), np.dtype(dtype).itemsize, []
    block, rows = 7 * bytepix, frame(dtype, (30, 150))
    codes = [mutated(rice_code(row, bytepix, block, rng), rng) for row in rows]
    filler = rice_code(pixels(dtype, 150), bytepix, block)
    tiles = [code for pair in zip(codes, [filler] * 30, strict=True) for code in (pair[1], pair[1], pair[0])]
    write_table(
        path, (30, 3, 150), (1, 1, 150), 8 * bytepix, {"COMPRESSED_DATA": tiles}, **settings(bytepix, block)
    )
    for k, code in enumerate(codes):
        refused.append((want := plainly_decoded(code, 150, bytepix, block)) is None)
        if want is None:
            with pytest.raises(OSError, match=rf"frame\.fz\[1\] is damaged: tile {3 * k + 3} "):
                ib.fits.getdata(path, section=k)
        else:
            assert_same(ib.fits.getdata(path, section=k)[2], np.array(want).astype(dtype), k)
    assert 0 < sum(refused) < len(codes)


def test_mutated_tables_and_headers_give_an_image_or_an_error_that_names_the_file(path):
    image, rng, outcomes = pixels("f4", (9, 70)), np.random.default_rng(2), set()
    image[:2, :30], image[5, 5] = 1, np.nan
    fits.CompImageHDU(image, tile_shape=(2, 30), quantize_method=2, dither_seed=1).writeto(path)
    content, header = path.read_bytes(), fits.getheader(path, 1, disable_image_compression=True)
    numbers = [keyword for keyword, value in header.items() if type(value) is int]
    for trial in range(150):
        end = 5760 + (15 * 32 if trial % 3 else 15 * 32 + header["PCOUNT"])
        data = mutated(content[5760:end], rng) if trial % 3 < 2 else content[5760:end]
        path.write_bytes(content[:5760] + data + content[end:])
        if trial % 3 == 2:
            keyword, value = (
                rng.choice(numbers),
                rng.choice([-1, 0, 1, 2, 3, 8, 16, 31, 64, 69, 2**31, 2**62]),
            )
            patch(path, keyword, f"{keyword:8}= {value:20}")
        try:
            with warnings.catch_warnings(action="ignore"):
                outcomes.add(ib.fits.getdata(path).ndim)
        except (OSError, IndexError, MemoryError) as error:
            outcomes.add("frame.fz" in str(error) and "named")
    assert outcomes == {2, "named"}


@pytest.mark.slow_on_gpu(keep=2)
@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "u4", "bool"])
def test_written_tiles_are_astropys_byte_for_byte(device, path, monkeypatch, dtype):
    monkeypatch.setattr(_new_tiles, "SLAB_BYTES", 2000)
    for shape in [(2, 5, 333), (3, 1), (64,)]:
        host = frame("u1", shape) > 80 if dtype == "bool" else frame(dtype, shape)
        with ib.strict_transfers():
            ib.fits.writeto(path, ib.asarray(host.T.copy()).T, overwrite=True)
        host = host.astype("u1") if dtype == "bool" else host
        assert_same(ib.asarray(fits.getdata(path)), host)
        fits.CompImageHDU(host).writeto(theirs := io.BytesIO())
        assert path.read_bytes()[5760:] == theirs.getvalue()[5760:]


def test_a_spike_among_equal_pixels_takes_a_long_code(device, path):
    host = np.zeros((31, 32), "i4")
    host[:, 31] = 2 ** np.arange(31)
    ib.fits.writeto(path, ib.asarray(host))
    assert_same(ib.asarray(fits.getdata(path)), host)
    assert_same(ib.fits.getdata(path), host)


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_a_large_heap_gets_64_bit_descriptors(path, monkeypatch, dtype):
    monkeypatch.setattr(_new_tiles, "LONGEST_P_HEAP", 100)
    ib.fits.writeto(path, ib.asarray(host := random_bits(dtype, 600).reshape(20, 30)))
    assert fits.getval(path, "TFORM1", 1, disable_image_compression=True).startswith("1QB")
    assert_same(ib.asarray(fits.getdata(path)), host)
    assert_same(ib.fits.getdata(path), host)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_64_bit_integers_stay_plain_since_cfitsio_reads_no_such_tiles(path, dtype):
    ib.fits.writeto(path, ib.asarray(host := random_bits(dtype, 600)))
    assert fits.getval(path, "XTENSION", 1, disable_image_compression=True) == "IMAGE"
    assert_same(ib.asarray(fits.getdata(path)), host)


def test_a_header_cannot_misdescribe_the_tiles_that_are_written(path):
    with pytest.warns(fits.verify.VerifyWarning, match="is reserved"):
        ib.fits.writeto(path, ib.arange(5, dtype="i2"), {"ZVAL1": 16, "TZERO1": 9, "THEAP": 0, "ZD": 30})
    data, header = fits.getdata(path, header=True)
    assert (data.tolist(), header["ZD"]) == ([0, 1, 2, 3, 4], 30)
