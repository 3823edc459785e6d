"""fits.gettable against astropy."""

import gzip

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.io.fits import Column
from fits_support import patch, pixels
from support import assert_same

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


def test_only_a_column_that_holds_nulls_warns(device, path):
    write(
        path, *(Column(name, "I", null=null, array=np.arange(ROWS)) for name, null in [("a", 0), ("b", -1)])
    )
    with fits.open(path) as opened:
        assert opened[2].data is not None
        for source in (path, opened):
            with pytest.warns(UserWarning, match=r"table\.fits.*column 'a' holds nulls") as caught:
                assert_as_astropy(ib.fits.gettable(source), path, ["a", "b"])
            assert len(caught) == 1
            ib.fits.gettable(source, columns=["b"])


def test_a_text_table(device, path):
    columns = [
        Column("x", "E12.4", array=[1.5, -2.25]),
        Column("n", "I5", null="-99", array=[3, -99]),
        Column("name", "A3", array=["a", "b"]),
    ]
    fits.TableHDU.from_columns(columns).writeto(path)
    with pytest.warns(UserWarning, match="column 'n' holds nulls"):
        assert_as_astropy(ib.fits.gettable(path), path, ["x", "n"], 1)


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
