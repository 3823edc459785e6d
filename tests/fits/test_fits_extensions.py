"""fits.writeto with several images and tables."""

import io

import isobit as ib
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from isobit.fits import _writeto
from support import assert_same, random_bits
from support.fits_files import STORED, pixels


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.fits"


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("ending", [".fits", ".fz", ".fits.gz"])
def test_images_and_tables_in_one_file(device, path, ending):
    path, sci, count, flux = path.with_suffix(ending), pixels("f4"), pixels("u2"), pixels("f8", (5,))
    stale = fits.ImageHDU(pixels("i2", (2, 2, 2)), name="OLD", ver=7).header
    stale.update(BZERO=5, BUNIT="adu")
    content = {
        "sci": (ib.asarray(sci), stale),
        ("COUNT", 2): ib.asarray(count),
        "STARS": ({"flux": ib.asarray(flux)}, {"TUNIT1": "Jy", "NOTE": "it's / T"}),
        "NONE": ib.zeros((0, 3), "i2"),
        "LOG": Table({"file": ["a.fits", "bb.fits"]}),
    }
    with ib.strict_transfers():
        ib.fits.writeto(path, content, {"OBJECT": "M13"})
    with fits.open(path) as hdus:
        hdus.verify("exception")
        assert [hdu.name for hdu in hdus] == ["PRIMARY", "SCI", "COUNT", "STARS", "NONE", "LOG"]
        assert (hdus[0].data, hdus[0].header["OBJECT"], hdus[0].header["EXTEND"]) == (None, "M13", True)
        assert_same(ib.asarray(hdus["SCI", 1].data), sci)
        assert_same(ib.asarray(hdus["COUNT", 2].data), count)
        assert_same(ib.asarray(hdus["STARS"].data["flux"]), flux)
        assert (hdus["SCI"].header["BUNIT"], hdus["STARS"].header["NOTE"]) == ("adu", "it's / T")
        assert (hdus["STARS"].columns[0].unit, hdus["NONE"].shape) == ("Jy", (0, 3))
        assert list(hdus["LOG"].data["file"]) == ["a.fits", "bb.fits"]
        assert isinstance(hdus["COUNT"], fits.CompImageHDU) == (ending == ".fz")
    assert (stale["EXTNAME"], stale["BZERO"]) == ("OLD", 5)


def test_an_image_named_primary_is_in_hdu_0(path):
    ib.fits.writeto(path, {"PRIMARY": ib.ones((2, 2)), "MASK": ib.eye(2, dtype=bool)}, {"BUNIT": "adu"})
    assert (fits.getdata(path, 0).tolist(), fits.getval(path, "BUNIT")) == ([[1, 1], [1, 1]], "adu")
    assert_same(ib.fits.stack([path])[0], np.float64([[np.nan, 1], [1, np.nan]]))


def test_an_image_is_written_a_slab_at_a_time(path, monkeypatch):
    monkeypatch.setattr(_writeto, "SLAB_BYTES", 20)
    ib.fits.writeto(path, ib.asarray(host := pixels("u2", (3, 4, 17))))
    assert_same(ib.asarray(fits.getdata(path)), host)


@pytest.mark.parametrize("rows", [0, 1, 6])
def test_columns_of_every_dtype_keep_their_values(path, rows):
    host = {name: random_bits(name, 6)[:rows] for name in [*STORED, "i1", "u2", "u4", "u8", "bool", "c8"]}
    host |= {"f2": np.float16([0.1] * rows), "cells": pixels("i4", (6, 2, 3))[:rows]}
    ib.fits.writeto(path, {"T": {name: ib.asarray(column) for name, column in host.items()}})
    host |= {"i1": host["i1"].astype("i2"), "f2": host["f2"].astype("f4")}
    for name, column in ib.fits.gettable(path).items():
        assert_same(column, host[name], name)
    assert fits.getdata(path)["u8"].tolist() == host["u8"].tolist()


def test_a_table_keeps_its_units_masks_and_coordinates(path):
    table = Table(
        {"flux": [1.5, 2] * units.Jy, "n": MaskedColumn([3, 4], mask=[0, 1])}, meta={"A": 1, "B": 2}
    )
    table["sky"], table["small"] = SkyCoord([1, 2], [3, 4], unit="deg"), np.int8([-5, 7])
    ib.fits.writeto(path, table, {"B": 3})
    back = Table.read(path)
    assert (back["flux"].unit, back["n"].tolist(), back["small"].tolist()) == ("Jy", [3, None], [-5, 7])
    assert (back["sky"].dec.deg.tolist(), back.meta["A"], back.meta["B"]) == ([3, 4], 1, 3)
    assert (table["small"].dtype, table.meta["B"]) == (np.int8, 2)


def test_a_source_catalogue_by_itself_and_by_name(path):
    image = ib.asarray([[1.0, 0, 0, 5], [3, 0, 0, 0]])
    catalog = ib.astro.source_catalog(image, ib.asarray([[1, 0, 0, 2], [1, 0, 0, 0]]))
    for data in (catalog, {"SCI": image, "CAT": catalog}):
        ib.fits.writeto(path, data, overwrite=True)
        back = Table.read(path)
        assert (back.colnames, back["segment_flux"].tolist()) == (list(catalog), [4, 5])


def test_another_tables_header_does_not_rescale_or_relabel_columns(path):
    old = [fits.Column("a", "I", "m", bzero=5, null=1), fits.Column("b", "E", "s")]
    header = fits.BinTableHDU.from_columns(old).header
    ib.fits.writeto(path, {"T": ({"a": ib.asarray([1, 2]), "c": ib.ones(2)}, header)})
    back = Table.read(path)
    assert (back["a"].tolist(), back["a"].unit, back["c"].unit) == ([1, 2], "m", None)


def test_what_cannot_be_written_leaves_the_old_file(path):
    ib.fits.writeto(path, x := ib.ones((2, 2)))
    old = path.read_bytes()
    for data, error, cause in [
        ({}, ValueError, "is empty"),
        ({"a": x, "A": x}, ValueError, "two extensions are named 'A'"),
        ({"A": x, "PRIMARY": x}, ValueError, "must come first"),
        ({1: x}, TypeError, "a name or"),
        ({"A\nEND": x}, ValueError, "ASCII"),
        ({"A": x, "B": np.ones(2)}, TypeError, "host array"),
        ({"A": (x, "text")}, TypeError, "must be an astropy Header"),
        ({"A": x, "B": x.astype("f2")}, TypeError, r"out\.fits\[B\].*float16"),
        ({"x": x[0], "y": x[1]}, ValueError, "images or a table's columns"),
        ({"T": {}}, ValueError, "1 to 999 columns"),
        ({"T": {"x": np.ones(2)}}, TypeError, "host array"),
        ({"T": {"x": x[0], "y": x[0, :1]}}, ValueError, "one length"),
        ({"A": x, "T": ({"x": x}, {"NOTE": "a\nb"})}, OSError, "ASCII"),
        ({"A": x, "T": Table([MaskedColumn([999_999, 1], mask=[0, 1])])}, OSError, "holds its fill_value"),
        ({"A": x, "T": Table([MaskedColumn([False, False], mask=[0, 1])])}, OSError, "drop the mask"),
    ]:
        for target in (path, file := io.BytesIO(old)):
            with pytest.raises(error, match=cause if target is path else None):
                ib.fits.writeto(target, data, overwrite=True)
        assert path.read_bytes() == file.getvalue() == old
    assert list(path.parent.iterdir()) == [path]
