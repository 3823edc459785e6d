"""fits.gettable against astropy."""

import gzip
import warnings

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.io.fits import Column
from astropy.table import MaskedColumn, Table
from isobit.fits import _pixels
from support import assert_same
from support.fits_files import patch, pixels

ROWS = 9


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.fits"


def write(path, *columns, **cards):
    hdu = fits.BinTableHDU.from_columns(columns, name="EVENTS")
    hdu.header.update(cards)
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(pixels("i2")), hdu]).writeto(path, overwrite=True)
    return path


def every_kind():
    codes = {"B": "u1", "I": "i2", "J": "i4", "K": "i8", "E": "f4", "D": "f8"}
    return [
        Column("name", "3A", array=["abc"] * ROWS),
        *(Column(code, code, array=pixels(dtype, ROWS)) for code, dtype in codes.items()),
        Column("ragged", "PJ()", array=[np.arange(k) for k in range(ROWS)]),
        Column("vis", "C", array=pixels("f4", ROWS) * (1 + 2j)),
        Column("good", "L", array=pixels("u1", ROWS) > 99),
        Column("goods", "3L", array=pixels("u1", (ROWS, 3)) > 99),
        Column("status", "11X", array=pixels("u1", (ROWS, 11)) > 99),
        Column("flag", "X", array=pixels("u1", (ROWS, 1)) > 99),
        Column("stamp", "6E", dim="(3,2)", array=pixels("f4", (ROWS, 2, 3))),
    ]


def assert_as_astropy(table, path, names, ext=2):
    want = fits.getdata(path, ext)
    assert list(table) == names
    for name in names:
        assert_same(table[name], want[name], name)


@pytest.mark.slow_on_gpu
def test_every_kind_of_column(device, path):
    write(path, *every_kind())
    names = [column.name for column in every_kind() if column.name not in ("name", "ragged")]
    (packed := path.with_suffix(".gz")).write_bytes(gzip.compress(path.read_bytes()))
    with fits.open(path) as opened:
        for source, ext in [(path, None), (packed, "events"), (opened[2], None)]:
            assert_as_astropy(table := ib.fits.gettable(source, ext), path, names)
        assert {column.device for column in table.values()} == {device}
        assert opened[2].data is not None
        assert_as_astropy(ib.fits.gettable(opened), path, names)


@pytest.mark.parametrize(
    ("code", "stored", "cards"),
    [
        ("I", "i2", {"TZERO1": 2**15}),
        ("J", "i4", {"TZERO1": 2**31}),
        ("K", "i8", {"TZERO1": 2**63}),
        ("B", "u1", {"TZERO1": -128}),
        ("I", "i2", {"TSCAL1": 0.0457, "TZERO1": 1500.3}),
        ("E", "f4", {"TSCAL1": 0.1}),
    ],
)
def test_scaled_columns(device, path, code, stored, cards):
    write(path, Column("x", f"2{code}", array=pixels(stored, (ROWS, 2))), **{f"X{k[1:]}": 0 for k in cards})
    for keyword, value in cards.items():
        patch(path, f"X{keyword[1:]}", f"{keyword:8}= {value:20}")
    assert_as_astropy(table := ib.fits.gettable(path), path, ["x"])
    assert table["x"].dtype != stored


@pytest.mark.parametrize("rows", [0, 500_000])
def test_no_rows_and_many_pieces(device, path, rows):
    write(path, Column("x", "D", array=pixels("f8", rows)), Column("n", "I", array=pixels("i2", rows)))
    assert_as_astropy(ib.fits.gettable(path), path, ["x", "n"])


def test_choosing_columns(path):
    write(path, *every_kind())
    assert_as_astropy(ib.fits.gettable(path, columns=["STAMP", "J"]), path, ["STAMP", "J"])
    assert list(ib.fits.gettable(path, 2, "vis")) == ["vis"]
    for name, cause in [("name", "strings"), ("ragged", "variable-length")]:
        with pytest.raises(TypeError, match=rf"table\.fits\[2\]: column '{name}' holds {cause}"):
            ib.fits.gettable(path, columns=["J", name])
    with pytest.raises(KeyError, match=r"table\.fits\[2\] has no column 'flux'.*stamp"):
        ib.fits.gettable(path, columns=["flux"])
    with pytest.raises(ValueError, match=r"table\.fits\[1\] has no table.*an image"):
        ib.fits.gettable(path, 1)


def from_file_and_from_astropy(path):
    with fits.open(path) as opened:
        assert opened[-1].data is not None
        return [ib.fits.gettable(path), ib.fits.gettable(opened)]


def with_cards(path, code, stored, *cards):
    write(path, Column("x", code, array=stored), **{f"SPARE{k}": 0 for k in range(len(cards))})
    for k, card in enumerate(cards):
        patch(path, f"SPARE{k}", card)
    return path


def test_only_a_column_that_holds_nulls_is_float(device, path, monkeypatch):
    monkeypatch.setattr(_pixels, "PIECE_BYTES", 8)
    values = np.arange(ROWS, dtype="i2")
    write(path, *(Column(name, "I", null=null, array=values) for name, null in [("a", 7), ("b", -1)]))
    for table in from_file_and_from_astropy(path):
        assert list(table) == ["a", "b"]
        assert_same(table["a"], np.where(values == 7, np.nan, values).astype("f4"))
        assert_same(table["b"], values)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(
    ("code", "stored", "cards", "want"),
    [
        ("B", [0, 255], {"TNULL1": 0}, np.float32([np.nan, 255])),
        ("B", [0, 255], {"TNULL1": 0, "TZERO1": -128}, np.float64([np.nan, 127])),
        ("2J", [[4, -9]], {"TNULL1": -9}, np.float64([[4, np.nan]])),
        ("J", [4, 5], {"TNULL1": 4, "TSCAL1": 0.5, "TZERO1": 1.5}, np.float64([np.nan, 4])),
        ("I", [32767, -1], {"TNULL1": 32767, "TZERO1": 2**15}, np.float32([np.nan, 32767])),
        ("I", [32767, -1], {"TNULL1": 65535, "TZERO1": 2**15}, np.float32([np.nan, 32767])),
        ("I", [5, 6], {"TNULL1": 5, "TZERO1": 2**15}, np.float32([np.nan, 32774])),
        ("K", [-(2**63), 2**53], {"TNULL1": -(2**63)}, np.float64([np.nan, 2**53])),
        ("K", [2**60 + 1], {"TNULL1": -1}, np.int64([2**60 + 1])),
        ("K", [2**63 - 1, 3 - 2**63], {"TNULL1": 2**63 - 1, "TZERO1": 2**63}, np.float64([np.nan, 3])),
    ],
)
def test_a_null_is_a_stored_number(device, path, code, stored, cards, want):
    with_cards(path, code, np.array(stored), *(f"{keyword:8}= {value}" for keyword, value in cards.items()))
    for table in from_file_and_from_astropy(path):
        assert_same(table["x"], want)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "u4", "u8"])
def test_masked_columns_that_astropy_wrote(path, dtype):
    Table([MaskedColumn(np.array([1, 2, 3], dtype), "x", mask=[0, 1, 0])]).write(path)
    for table in from_file_and_from_astropy(path):
        assert_same(table["x"], np.array([1, np.nan, 3], np.promote_types(dtype, "f4")))


def test_the_largest_uint64_as_astropys_fill(path):
    Table([MaskedColumn(np.uint64([1, 2]), "x", [0, 1], fill_value=2**64 - 1)]).write(path)
    with fits.open(path) as opened:
        assert opened[1].data["x"][1] == 2**64 - 1
        for source in (path, opened):
            assert_same(ib.fits.gettable(source)["x"], np.float64([1, np.nan]))


def test_a_text_null_in_the_columns_format(path):
    fits.TableHDU.from_columns([fits.Column("x", "F8.2", array=[1.5, -99])]).writeto(path)
    fits.setval(path, "TNULL1", value="-99", ext=1)
    assert_same(ib.fits.gettable(path)["x"], np.float64([1.5, np.nan]))


def test_a_null_logical(device, path):
    content = bytearray(write(path, Column("x", "L", array=[True, True, False])).read_bytes())
    content[-2880 + 1] = 0
    path.write_bytes(content)
    with warnings.catch_warnings(action="ignore"):
        for table in from_file_and_from_astropy(path):
            assert_same(table["x"], np.float32([1, np.nan, 0]))
    content[-2880 + 1] = 1
    path.write_bytes(content)
    with pytest.raises(ValueError, match="'x' is logical, but holds the byte 1"):
        ib.fits.gettable(path)


@pytest.mark.parametrize(
    ("code", "stored", "cards", "cause"),
    [
        ("K", [2**60 + 1, -1], ["TNULL1  = -1"], "1152921504606846977, which float64 would round"),
        ("K", [2**60], ["TZERO1  = 1"], "1152921504606846977, which float64 would round"),
        ("I", [-32768], ["TZERO1  = 32768", "TNULL1  = 0"], "a null if astropy wrote the file"),
        ("E", [-99], ["TNULL1  = -99"], "integers alone"),
        ("I", [1], ["TSCAL1  = 2", "TSCAL1  = 3"], "cards that disagree"),
        ("I", [1], ["TZERO1  = 'none'"], "not a number"),
    ],
)
def test_columns_with_no_clear_values_are_refused(path, code, stored, cards, cause):
    with pytest.raises((ValueError, OSError), match=rf"table\.fits.*{cause}"):
        ib.fits.gettable(with_cards(path, code, np.array(stored), *cards))


@pytest.mark.filterwarnings("ignore")  # astropy tells of what it mends
def test_sloppy_cards_of_a_column(path):
    with_cards(path, "I", np.int16([1, 2]), "TSCAL1  =2", "tzero1 = '1D1'", "TNULL1=2.")
    assert_same(ib.fits.gettable(path)["x"], np.float64([12, np.nan]))


def test_a_tile_compressed_table_is_refused(path):
    write(path, Column("x", "1QB()", array=[np.zeros(3, "u1")]), ZTABLE=True, ZFORM1="1D")
    with pytest.raises(ValueError, match=r"table\.fits\[2\] is a tile-compressed table.*funpack"):
        ib.fits.gettable(path)


def text_table(path, code, fields, **cards):
    width = len(fields[0])
    hdu = fits.TableHDU.from_columns([Column("x", f"A{width}", array=fields)])
    hdu.header.update({f"SPARE{k}": 0 for k in range(len(cards))})
    hdu.writeto(path, overwrite=True)
    for k, (keyword, value) in enumerate(cards.items()):
        patch(path, f"SPARE{k}", f"{keyword:8}= {value!r}")
    return patch(path, "TFORM1", f"TFORM1  = '{code}'")


def test_a_text_table(device, path):
    columns = [
        Column("x", "E12.4", array=[1.5, -2.25]),
        Column("name", "A3", array=["a", "b"]),
        Column("n", "I5", null="-98", array=[3, -99]),
        Column("id", "I19", array=[2**60 + 1, 0]),
    ]
    fits.TableHDU.from_columns(columns).writeto(path)
    for table in from_file_and_from_astropy(path):
        assert_as_astropy(table, path, ["x", "n", "id"], 1)


@pytest.mark.parametrize(
    ("code", "fields", "cards", "want"),
    [
        ("F6.2", ["  1250", " 1.250", "    -5", "      "], {}, np.float64([12.5, 1.25, -0.05, np.nan])),
        ("E7.3", [" 1250E2", "1.5D+02", " -1.5E1"], {}, np.float64([125, 150, -15])),
        ("F3.0", [" 12", "  0"], {}, np.float64([12, 0])),
        ("F4.1", ["  15", " ***"], {"TNULL1": "***", "TSCAL1": 2, "TZERO1": 1}, np.float64([4, np.nan])),
        ("I3", ["  0", "   ", "-99", " +7"], {"TNULL1": "-99"}, np.float32([0, np.nan, np.nan, 7])),
    ],
)
def test_implied_points_and_blank_fields(device, path, code, fields, cards, want):
    for table in from_file_and_from_astropy(text_table(path, code, fields, **cards)):
        assert_same(table["x"], want)


def test_fortrans_exponents_and_overflows(path):
    text_table(path, "E8.2", [" 1.5-300", "-1.5+003", "  1.5d-1", "   150-1"])
    assert_same(ib.fits.gettable(path)["x"], np.float64([1.5e-300, -1500, 0.15, 0.15]))
    for code, field in [("F4.1", "****"), ("F4.1", " 1 2"), ("I4", " 1.5")]:
        with pytest.raises(OSError, match=r"table\.fits\[1\]: column 'x' cannot be read"):
            ib.fits.gettable(text_table(path, code, [field]))


def test_edits_to_a_loaded_text_table_count(path):
    with fits.open(text_table(path, "F4.1", ["  15", "  25", "    "])) as opened:
        opened[1].data["x"][1:] = 9
        assert_same(ib.fits.gettable(opened)["x"], np.float64([1.5, 9, 9]))


def test_a_null_float_of_a_text_table_is_nan(device, path):
    fits.TableHDU.from_columns([Column("x", "F8.2", null="-99.00", array=[0, -99, 7.25, 1.5])]).writeto(path)
    path.write_bytes(path.read_bytes().replace(b"7.25", b"    "))
    assert_same(ib.fits.gettable(path)["x"], np.array([0, np.nan, np.nan, 1.5]))


def test_broken_tables(path):
    content = write(path, Column("x", "D", array=np.ones(1000))).read_bytes()
    path.write_bytes(content[:-4000])
    with pytest.raises(OSError, match=r"table\.fits is truncated"):
        ib.fits.gettable(path)
    for keyword, value, cause in [("TFORM1", "9D", "NAXIS1 is 8"), ("TFIELDS", 10**10, "TFIELDS")]:
        path.write_bytes(content)
        with pytest.raises(OSError, match=rf"table\.fits.*{cause}"):
            ib.fits.gettable(patch(path, keyword, f"{keyword:8}= {value!r}"))
