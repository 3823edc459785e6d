"""fits.stack and fits.combine."""

import os
import signal
import tempfile
import threading

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.nddata import CCDData
from gpusim import control
from isobit.fits import _frames, _loading
from support import assert_same, script
from support.fits_files import open_files, pixels, write

SHAPE = (11, 14)


def sky(count, shape=SHAPE):
    rng = np.random.default_rng(count)
    cube = rng.normal(1000, 30, (count, *shape))
    return np.where(rng.random(cube.shape) < 0.03, 40_000, cube).astype("u2")


def write_all(folder, cube):
    return [write(folder / f"frame{k}.fits", frame) for k, frame in enumerate(cube)]


def write_mixed(folder, cube):
    paths = write_all(folder, cube)
    paths[1] = write(folder / "frame1.fits.gz", cube[1])
    fits.CompImageHDU(cube[2]).writeto(paths[2], overwrite=True)
    return paths


def assert_combined(got, want):
    assert type(got) is ib.stats.Combined
    for ours, theirs in zip(got, want, strict=True):
        assert_same(ours, theirs)


def test_stack(device, tmp_path):
    cube = sky(5)
    paths = write_mixed(tmp_path, cube)
    assert_same(ib.fits.stack(iter(paths)), cube)
    assert_same(ib.fits.stack(paths, section=np.s_[::-2, 3], dtype="f4"), cube[:, ::-2, 3].astype("f4"))
    write(paths[3], pixels("i2", SHAPE), BSCALE=0.1, BZERO=3)
    assert_same(ib.fits.stack(paths), np.stack([fits.getdata(path) for path in paths]))


@pytest.mark.parametrize("function", [ib.fits.stack, ib.fits.combine])
def test_bad_frames_are_named_before_any_pixel_is_read(tmp_path, monkeypatch, function):
    paths = write_all(tmp_path, sky(4))
    monkeypatch.setattr(_loading, "asarray", lambda *_, **__: pytest.fail("work has started"))
    write(paths[3], pixels("i2", (14, 11)))
    with pytest.raises(ValueError, match=r"frame3\.fits has shape \(14, 11\), but .*frame0\.fits has shape"):
        function(paths)
    os.truncate(paths[2], 2900)
    with pytest.raises(OSError, match=r"frame2\.fits is truncated"):
        function(paths)
    with pytest.raises(ValueError, match="empty"):
        function([])
    with pytest.raises(TypeError, match="must be a list"):
        function("frame*.fits")


def test_bad_arguments(tmp_path):
    paths = write_all(tmp_path, sky(4))
    for options, cause in [
        ({"method": "mode"}, "method"),
        ({"weights": [1, 2]}, "weights"),
        ({"mask": ib.zeros((3, 3), bool)}, "mask"),
        ({"ignore": "DQ"}, "`ignore` takes"),
        ({"memory": 0}, "positive"),
        ({"memory": np.nan}, "positive"),
        ({"memory": 8}, "one pixel of 4 frames takes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ib.fits.combine(paths, **options)
    with pytest.raises(ValueError, match="the limit is 16384 frames"):
        ib.fits.combine(["missing.fits"] * 16385)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("memory", [None, 1e9, 6000, 2500, 1000])  # one strip, rows, and parts of rows
def test_every_budget_gives_the_same_bits(device, tmp_path, memory):
    cube = sky(12)
    paths = write_mixed(tmp_path, cube)
    assert_combined(
        ib.fits.combine(paths, sigma=3, memory=memory), ib.stats.combine(ib.asarray(cube), sigma=3)
    )


@pytest.mark.slow_on_gpu
def test_every_option_reaches_every_strip(device, tmp_path):
    cube = sky(9, (2, 5, 6))
    paths, rng = write_all(tmp_path, cube), np.random.default_rng(0)
    factors = {
        "weights": ib.asarray(rng.random(cube.shape)),
        "scales": list(1 + rng.random(9) / 100),
        "offsets": ib.asarray(rng.random((1, 2, 1, 6))),
        "mask": ib.asarray(rng.random((5, 6)) < 0.2),
    }
    rule = {"sigma_lower": 1, "sigma_upper": 2, "maxiters": 1, "cenfunc": "mean", "stdfunc": "mad_std"}
    for options in (factors | {"method": "sum"}, rule | {"method": "median"}):
        assert_combined(
            ib.fits.combine(paths, memory=1500, **options), ib.stats.combine(ib.asarray(cube), **options)
        )


def test_blanks_of_unsigned_frames(device, tmp_path):
    cube = sky(3)
    paths, stored = write_all(tmp_path, cube), (cube[1].astype(int) - 2**15).astype("i2")
    write(paths[1], stored, BZERO=2**15, BLANK=32767)
    assert_same(ib.fits.stack(paths), cube)
    write(paths[1], stored, BZERO=2**15, BLANK=40_000 - 2**15)
    want = cube.astype("f4")
    want[1, cube[1] == 40_000] = np.nan
    assert_same(ib.fits.stack(paths), want)
    for memory in (None, 500):
        assert_combined(ib.fits.combine(paths, memory=memory), ib.stats.combine(ib.asarray(want)))


@pytest.mark.parametrize("memory", [None, 500])
def test_few_frames_are_clipped_as_in_memory(device, tmp_path, memory):
    cube = sky(5) // 40  # so that many values tie
    paths = write_all(tmp_path, cube)
    got = ib.fits.combine(paths, sigma=3, memory=memory)
    assert_combined(got, ib.stats.combine(ib.asarray(cube), sigma=3))
    assert got.image.get()[(cube == 1000).sum(0) == 1].max() < 30
    for options in ({"maxiters": 5}, {"cenfunc": "median"}, {"stdfunc": "std"}):
        with pytest.raises(ValueError, match="sigma"):
            ib.fits.combine(paths, **options)


@pytest.mark.slow_on_gpu
def test_a_scale_may_be_nan_where_the_pixel_is_missing(device, tmp_path):
    cube = sky(3).astype("f4")
    cube[1, 0, 0] = np.nan
    scales = ib.asarray(cube * 0 + 2)
    got = ib.fits.combine(write_all(tmp_path, cube), scales=scales, memory=600)
    assert_combined(got, ib.stats.combine(ib.asarray(cube), scales=scales))


def test_masks_that_ccddata_wrote(device, tmp_path):
    cube = sky(4)
    masked = cube == 40_000
    paths = [tmp_path / name for name in ("0.fits", "1.fits.gz", "2.fits.bz2", "3.fits")]
    for path, frame, mask in zip(paths, cube, masked, strict=True):
        CCDData(frame, unit="adu", mask=mask).write(path, format="fits")
    want = np.where(masked, np.nan, cube).astype("f4")
    with fits.open(paths[3]) as opened:
        assert_same(ib.fits.stack([*paths[:3], opened]), want)
    for memory in (None, 600):
        assert_combined(ib.fits.combine(paths, memory=memory), ib.stats.combine(ib.asarray(want)))
    assert_same(ib.fits.stack(paths, section=np.s_[::-2, 3:]), want[:, ::-2, 3:])
    assert_same(ib.fits.stack(paths, ignore="MASK"), cube)
    assert_same(ib.fits.stack(paths, "MASK"), masked.astype("u1"))
    with pytest.raises(ValueError, match=r"\.fits.*MASK extension, masks pixels, and uint16 has no NaN"):
        ib.fits.stack(paths, dtype="u2")


def test_the_mask_of_a_chip_that_keeps_its_mosaics_version(tmp_path):
    CCDData([[1.0, 60000]], unit="adu", mask=[[0, 1]], meta={"EXTVER": 3}).write(path := tmp_path / "a.fits")
    assert_same(ib.fits.stack([path])[0, 0], np.float64([1, np.nan]))


def test_wide_integers_with_an_unused_blank_combine_as_their_stack(tmp_path):
    paths = [write(tmp_path / f"{k}.fits", np.int64([2**60 + k, 2**52 + k]), BLANK=0) for k in (1, 2, 6)]
    for got, want in zip(ib.fits.combine(paths), ib.stats.combine(ib.fits.stack(paths)), strict=True):
        assert_same(got, want.get())


def test_each_image_gets_its_own_mask(tmp_path):
    hdus = [fits.PrimaryHDU(), *(fits.ImageHDU(np.uint16([[5, 6]]), name="SCI", ver=k) for k in (1, 2, 3, 4))]
    for version, mask in [(2, [[0, 4]]), (1, [[0, 0]]), (4, [[0]])]:
        hdus.append(fits.CompImageHDU(np.uint16(mask), name="MASK"))
        hdus[-1].header["EXTVER"] = version
    fits.HDUList(hdus).writeto(path := tmp_path / "a.fits")
    for version, want in [(1, np.uint16([5, 6])), (2, np.float32([5, np.nan])), (3, np.uint16([5, 6]))]:
        assert_same(ib.fits.stack([path], ("SCI", version))[0, 0], want)
    with pytest.raises(ValueError, match=r"a\.fits\[4\] has shape \(1, 2\), but its MASK.*ignore="):
        ib.fits.combine([path], ext=("SCI", 4))


@pytest.mark.parametrize("function", [ib.fits.stack, ib.fits.combine])
@pytest.mark.parametrize(
    ("keyword", "values", "agree"),
    [
        ("BUNIT", ["Jy", "mJy"], False),
        ("BUNIT", ["MJy/Beam", "mJy/Beam"], False),
        ("BUNIT", ["electrons", None, "ELECTRONS/S"], False),
        ("BUNIT", [None, "ADU", "electron"], False),
        ("BUNIT", ["ADU", None, "adu"], True),
        ("BUNIT", ["counts/s", "count / s", "ct s-1"], True),
        ("BUNIT", ["Jy/Beam", "Jy / beam"], True),
        ("BUNIT", ["JY/BEAM", "Jy/beam"], True),
        ("BUNIT", ["ELECTRONS/S", "electron/s"], True),
        ("BUNIT", ["MJY/SR", "mJy/sr"], False),
        ("ROWORDER", ["TOP-DOWN", "BOTTOM-UP"], False),
        ("ROWORDER", [None, "TOP-DOWN"], False),
        ("ROWORDER", [None, "BOTTOM-UP", "bottom-up"], True),
    ],
)
def test_frames_must_mean_the_same(tmp_path, function, keyword, values, agree):
    paths = [
        write(tmp_path / f"{k}.fits", np.ones((2, 2)), **({keyword: value} if value else {}))
        for k, value in enumerate(values)
    ]
    if not agree:
        with pytest.raises(ValueError, match=rf"\.fits has {keyword} = '{values[-1]}', but .*ignore="):
            function(paths)
    assert (function(paths, ignore=() if agree else [keyword])[0] == 1).all()


def test_the_primary_header_may_give_the_unit():
    frames = [fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(np.ones(2))]) for _ in range(2)]
    frames[0][0].header["BUNIT"], frames[1][1].header["BUNIT"] = "Jy", "K"
    with pytest.raises(ValueError, match=r"BUNIT = 'K', but .* BUNIT = 'Jy'"):
        ib.fits.combine(frames)


def test_a_set_of_paths_is_refused_where_order_matters(tmp_path):
    paths = set(write_all(tmp_path, sky(3)))
    for options in ({"weights": [1, 0, 0]}, {"scales": ib.ones(3)}, {"mask": ib.zeros((3, *SHAPE), bool)}):
        with pytest.raises(TypeError, match=r"is a set.*sorted\(paths\)"):
            ib.fits.combine(paths, **options)
    with pytest.raises(TypeError, match="is a set"):
        ib.fits.stack(paths)
    alike = {"scales": 2, "mask": ib.zeros(SHAPE, bool)}
    assert_combined(ib.fits.combine(paths, **alike), ib.stats.combine(ib.asarray(sky(3)), **alike))


def test_a_mix_of_dtypes_rounds_no_integer():
    with pytest.raises(ValueError, match="float64 would round"):
        ib.fits.stack([fits.PrimaryHDU(np.array([2**60 + 1], dtype)) for dtype in ("i8", "u8")])


def test_more_files_than_may_be_open(tmp_path):
    cube = sky(60, (4, 4))
    write_mixed(tmp_path, cube)[1].replace(tmp_path / "frame1.fits")
    script(f"""
        import resource, astropy.io.fits
        paths = [f"{tmp_path}/frame{{k}}.fits" for k in range(60)]
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        np.save("{tmp_path}/cube", ib.fits.stack(paths, device="cpu").get())
        np.save("{tmp_path}/sum", ib.fits.combine(paths, "sum", memory=1500, device="cpu").image.get())
    """)
    assert_same(np.load(tmp_path / "cube.npy"), cube)
    assert_same(np.load(tmp_path / "sum.npy"), cube.sum(0).astype("f4"))


@pytest.mark.no_asan
def test_peak_memory_is_the_budget(tmp_path):
    write(tmp_path / "frame.fits", sky(1, (1024, 1024))[0])
    printed = script(f"""
        def resident(field):
            return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line) << 10

        paths = ["{tmp_path}/frame.fits"] * 48
        ib.fits.getdata(paths[0], section=0, device="cpu")
        before = resident("VmRSS")
        ib.fits.combine(paths, memory=48 << 20, device="cpu", progress=False)
        print((resident("VmHWM") - before) / (48 << 20))
    """)
    assert float(printed) < 1.2


@pytest.mark.slow
@pytest.mark.simulator
def test_the_default_budget_is_what_the_gpu_has_free(tmp_path):
    frame = sky(1, (100, 500))[0]
    write(tmp_path / "frame.fits", frame)
    script(
        f"""
        import pytest
        paths, ballast = ["{tmp_path}/frame.fits"] * 12, ib.zeros(6 << 20, "u1")
        with pytest.raises(MemoryError, match="frame.fits"):
            ib.fits.stack(paths * 2)
        np.save("{tmp_path}/mean", ib.fits.combine(paths * 2, progress=False).image.get())
        """,
        GPUSIM_MEMORY="8M",
    )
    assert_same(np.load(tmp_path / "mean.npy"), frame.astype("f4"))


@pytest.mark.simulator
def test_each_pixel_is_sent_once_and_none_comes_back(gpu, tmp_path):
    cube = sky(12)
    paths = write_all(tmp_path, cube)  # Rice tiles are sent as they are stored: see test_fits_rice.py
    paths[1] = write(tmp_path / "frame1.fits.gz", cube[1])
    with control.counting() as used:
        ib.fits.combine(paths, sigma=3, memory=6000)
    assert (used.bytes_to_device, used.bytes_to_host) == (cube.nbytes, 0)


@pytest.mark.parametrize("function", [ib.fits.stack, ib.fits.combine])
def test_only_long_work_shows_a_bar(tmp_path, monkeypatch, capsys, function):
    paths = write_all(tmp_path, sky(3))
    monkeypatch.setattr(_frames, "QUIET_SECONDS", 1000)
    function(paths)
    monkeypatch.setattr(_frames, "QUIET_SECONDS", 0)
    function(paths, progress=False)
    assert not capsys.readouterr().err
    function(paths)
    assert f"{function.__name__}: 100%" in capsys.readouterr().err


@pytest.mark.slow_on_gpu
@pytest.mark.parametrize("options", [None, {"memory": 20_000}])
def test_ctrl_c_stops_at_once_and_leaves_nothing(device, tmp_path, monkeypatch, options):
    cube = sky(12)
    paths, sent = write_mixed(tmp_path, cube) * 10, []
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    handled, finished = threading.Event(), []

    def on_ctrl_c(*_):
        handled.set()
        raise KeyboardInterrupt

    def interrupt(*args, **options):
        try:
            sent.append(args)
            # The others wait here for the main thread, so the signal always finds it at this one place.
            if threading.current_thread() is threading.main_thread() and not handled.is_set():
                signal.raise_signal(signal.SIGINT)
            assert handled.wait(30)
            return ib.asarray(*args, **options)
        finally:
            finished.append(args)

    monkeypatch.setattr(_loading, "asarray", interrupt)
    previous = signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        with pytest.raises(KeyboardInterrupt):
            ib.fits.combine(paths, **options) if options else ib.fits.stack(paths)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(sent) < len(paths) / 2
    assert len(finished) == len(sent)  # no reader is still at work
    assert not open_files(tmp_path)
    assert not list(scratch.iterdir())
    assert_same(ib.fits.stack(paths[:12]), cube)
