"""`ib.dask.combine` and `from_fits`."""

import os
import shutil
import socket

import dask
import dask.array as da
import isobit as ib
import isobit.dask
import numpy as np
import pytest
from astropy.io import fits
from support import assert_same
from support.dask_data import SHAPE, computed, in_this_thread, lazy, night, write_frames  # noqa: F401
from support.fits_files import write


def assert_combined(got, want):
    assert type(got) is ib.stats.Combined
    for lazy_part, part in zip(got, want, strict=True):
        assert_same(computed(lazy_part), part)


@pytest.mark.parametrize("chunks", [(1, 12, 10), (3, 5, 4), -1])
def test_combine_has_the_bits_of_the_whole(device, chunks):
    cube, options = night(), {"sigma": 2, "stdfunc": "mad_std"}
    got = ib.dask.combine(lazy(cube, chunks), "median", **options)
    assert_combined(got, ib.stats.combine(ib.asarray(cube), "median", **options))
    assert_same(computed(ib.dask.combine(lazy(cube, chunks)).count), np.isfinite(cube).sum(0, np.int32))


@pytest.mark.slow_on_gpu
def test_combine_takes_numbers_device_arrays_and_lazy_ones(device):
    rng, cube = np.random.default_rng(7), night()
    mask, weights, scales = rng.random(SHAPE[1:]) < 0.2, rng.random((7, 12, 1)), 1 + rng.random(7)
    on_device = {"mask": ib.asarray(mask), "weights": ib.asarray(weights), "scales": ib.asarray(scales)}
    want = ib.stats.combine(ib.asarray(cube), sigma=2, offsets=range(7), **on_device)
    for arrays in (
        on_device,
        {"mask": lazy(mask, 7), "weights": lazy(weights, 2), "scales": lazy(scales, 3)},
    ):
        assert_combined(ib.dask.combine(lazy(cube, (2, 5, 4)), sigma=2, offsets=range(7), **arrays), want)


def test_combine_keeps_to_dasks_chunk_size(device):
    with dask.config.set({"array.chunk-size": "1000B"}):
        got = ib.dask.combine(lazy(night(), (1, 12, 10)))
    assert 7 * 4 * np.prod(got.image.chunksize) <= 1000
    assert_combined(dask.optimize(got)[0], ib.stats.combine(ib.asarray(night())))


def test_combine_of_one_pixel(device):
    assert computed(ib.dask.combine(lazy(np.float32([1, 2, np.nan, 6]), 3)).image).item() == 3


def test_bad_combines_are_refused_before_any_work(device):
    cube = lazy(night(), 3)
    for error, message, options in [
        (ValueError, "method", {"method": "mode"}),
        (ValueError, "one value for each of the 7 frames", {"weights": [1, 2]}),
        (ValueError, "the median takes no `weights`", {"method": "median", "weights": ib.ones(7)}),
        (ValueError, r"`mask` has shape \(3,\), which does not fit", {"mask": ib.ones(3, bool)}),
        (TypeError, "'mask' is a host array", {"mask": np.ones(SHAPE, bool)}),
        (ValueError, "sigma", {"maxiters": 5}),
        (ValueError, "sigma", {"stdfunc": "mad_std"}),
        (TypeError, "sigmas", {"sigmas": 3}),
    ]:
        with pytest.raises(error, match=message):
            ib.dask.combine(cube, **options)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        ib.dask.combine(cube[cube > 0])
    with pytest.raises(TypeError, match=r"cube\.map_blocks\(isobit\.asarray\)"):
        ib.dask.combine(da.ones(SHAPE)).image.compute()


@pytest.mark.parametrize("chunks", [None, (3, 5, 4), (-1, (2, 0, 10), -1), "auto"])
def test_from_fits_has_astropys_values(device, tmp_path, chunks):
    paths, want = write_frames(tmp_path)
    cube = ib.dask.from_fits(iter(paths), chunks=chunks)
    assert_same(computed(cube), want)
    assert chunks or cube.chunksize == (1, 12, 10)


def test_from_fits_takes_an_extension_a_dtype_and_relative_paths(device, tmp_path, monkeypatch):
    frame = np.arange(6, dtype="int16").reshape(2, 3)
    fits.HDUList([fits.PrimaryHDU(frame), fits.ImageHDU(-frame, name="ERR")]).writeto(tmp_path / "a.fits")
    monkeypatch.chdir(tmp_path)
    cubes = [ib.dask.from_fits(["a.fits"], ext, dtype="float32") for ext in (None, "ERR")]
    monkeypatch.undo()
    assert_same(computed(da.concatenate(cubes)), np.float32([frame, -frame]))


def test_from_fits_reads_pixels_late_and_only_those_needed(device, tmp_path):
    paths, want = write_frames(tmp_path)
    cube = ib.dask.from_fits(paths)
    fits.writeto(paths[0], np.zeros((20, 20)), overwrite=True)
    paths[1].unlink()
    assert_same(computed(cube[2:]), want[2:])
    with pytest.raises(OSError, match=r"0\.fits has been changed or replaced"):
        cube[0].compute()
    with pytest.raises(FileNotFoundError, match=r"1\.fits"):
        cube[1].compute()


def test_a_rewritten_file_is_another_cube(tmp_path):
    paths, want = write_frames(tmp_path)
    name = ib.dask.from_fits(paths).name
    assert ib.dask.from_fits(paths).name == name
    ib.fits.writeto(paths[1], ib.asarray(want[0], device="cpu"), overwrite=True)
    assert ib.dask.from_fits(paths).name != name


@pytest.mark.parametrize("in_place", [False, True])
def test_a_file_replaced_by_one_of_the_same_size_and_time_is_an_error(tmp_path, in_place):
    path, other = (write(tmp_path / f"{k}.fits", np.full((2, 3), k, "i2")) for k in range(2))
    os.utime(path, (0, 0))
    cube = ib.dask.from_fits([path])
    path.write_bytes(other.read_bytes()) if in_place else other.replace(path)
    os.utime(path, (0, 0))
    with pytest.raises(OSError, match=r"0\.fits has been changed or replaced"):
        cube.compute()
    assert ib.dask.from_fits([path]).name != cube.name


def test_a_narrower_dtype_wraps_only_in_a_graph_built_so(device, tmp_path):
    paths = [write(tmp_path / "a.fits", np.uint16([7, 300]))]
    with ib.unchecked_integers():
        wrapping = ib.dask.from_fits(paths, dtype="u1")
    assert wrapping.compute(scheduler="threads").tolist() == [[7, 44]]
    with pytest.raises(OverflowError, match=r"a\.fits.*uint8"):
        ib.dask.from_fits(paths, dtype="u1").compute()


def test_another_machine_may_have_its_own_copy(tmp_path, monkeypatch):
    path = write(tmp_path / "a.fits", np.int16([1, 2]))
    cube = ib.dask.from_fits([path])
    os.replace(shutil.copy2(path, tmp_path / "copy"), path)
    monkeypatch.setattr(socket, "gethostname", lambda: "another")
    assert cube.compute().tolist() == [[1, 2]]
    shutil.copystat(path, other := write(tmp_path / "b.fits", np.int16([3, 4])))
    os.replace(other, path)
    with pytest.raises(OSError, match="changed or replaced"):
        cube.compute()


def test_blanks_and_masks_are_nan_as_in_a_stack(device, tmp_path):
    paths = [write(tmp_path / f"{k}.fits", np.int16([k, 5]), BZERO=2**15, BLANK=2) for k in range(3)]
    want = np.float32([[0, 5], [1, 5], [np.nan, 5]]) + 2**15
    assert_same(computed(ib.dask.from_fits(paths[:2])), want[:2].astype("u2"))
    assert_same(computed(ib.dask.from_fits(paths, chunks=1)), want)
    with pytest.raises(ValueError, match=r"2\.fits has BLANK pixels"):
        ib.dask.from_fits(paths, dtype="u2").compute()
    fits.append(paths[1], np.uint8([0, 1]), fits.Header({"EXTNAME": "MASK"}))
    assert_same(computed(ib.dask.from_fits(paths[:2], ignore="MASK")), want[:2].astype("u2"))
    want[1, 1] = np.nan
    assert_same(computed(ib.dask.from_fits(paths[:2])), want[:2])
    assert_combined(ib.dask.combine(ib.dask.from_fits(paths)), ib.fits.combine(paths))


@pytest.mark.parametrize("kind", [list, np.array, ib.asarray])
def test_a_graph_keeps_its_own_copy_of_the_parameters(device, kind):
    cube, weights = lazy(np.float64([[1], [3]]), -1), kind([1.0, 0.0])
    first = ib.dask.combine(cube, weights=weights).image
    weights[0], weights[1] = 0, 1
    second = ib.dask.combine(cube, weights=weights).image
    assert [image.item() for image in dask.compute(first, second)] == [1, 3]


def test_bad_files_are_named_at_once(tmp_path):
    paths, _ = write_frames(tmp_path)
    fits.writeto(tmp_path / "small.fits", np.zeros((2, 2)))
    for error, message, given in [
        (ValueError, r"small\.fits.* has shape \(2, 2\)", [*paths, tmp_path / "small.fits"]),
        (FileNotFoundError, r"gone\.fits", [*paths, tmp_path / "gone.fits"]),
        (ValueError, "`paths` is empty", []),
        (TypeError, "is a set", set(paths)),
        (TypeError, "must be a list", paths[0]),
        (TypeError, "must hold paths, not PrimaryHDU", [fits.PrimaryHDU(np.zeros(2))]),
    ]:
        with pytest.raises(error, match=message):
            ib.dask.from_fits(given)
