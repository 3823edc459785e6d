"""The disk cache of kernels. It needs NVRTC, but no GPU."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import isobit as ib
import pytest
from isobit._runtime import kernel_cache, nvidia_libraries
from support import script

SOURCE = 'extern "C" __global__ void ib_kernel(int *x) { *x = 1; }'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    try:
        nvidia_libraries.nvrtc()
    except ib.DeviceError as error:
        pytest.skip(str(error))
    monkeypatch.setenv("ISOBIT_CACHE_DIR", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    kernel_cache._compiler.cache_clear()


@pytest.fixture
def compiles(cache, monkeypatch):
    """compiles(source, architecture): whether the cache missed. The cubin must be right either way."""
    calls = []

    def compile_kernel(source, options):
        calls.append(source)
        return f"{source} for {options[0]}".encode().ljust(968)

    def find(source=SOURCE, architecture=80):
        calls.clear()
        assert kernel_cache.find_cubin(source, architecture).startswith(
            f"{source} for b'-arch=sm_{architecture}'".encode()
        )
        return bool(calls)

    monkeypatch.setattr(ib._core, "compile_kernel", compile_kernel)
    return find


def test_the_key_covers_source_options_architecture_and_compiler(compiles, monkeypatch, tmp_path):
    def changed(*change):
        monkeypatch.setattr(*change)
        kernel_cache._compiler.cache_clear()
        return [compiles(), compiles()] == [True, False]

    assert [compiles(), compiles(), compiles(SOURCE + " "), compiles(architecture=90)] == [
        True,
        False,
        True,
        True,
    ]
    assert changed(kernel_cache, "OPTIONS", ("--fmad=true",))
    library = tmp_path / "libnvrtc.so"
    library.write_text("one patch level")
    nvrtc = nvidia_libraries.nvrtc()._replace(path=str(library))
    assert changed(nvidia_libraries, "nvrtc", lambda: nvrtc)
    assert changed(nvidia_libraries, "nvrtc", lambda: nvrtc._replace(version=(99, 0)))
    library.write_text("the next patch level")
    assert changed(nvidia_libraries, "nvrtc", nvidia_libraries.nvrtc)


def test_the_key_covers_the_files_that_a_kernel_reaches_and_no_others(compiles, monkeypatch, request):
    files = ib._core.kernel_files()
    request.addfinalizer(kernel_cache._kernel_files.cache_clear)

    def compiles_after_editing(name):
        files[name] += b" "
        kernel_cache._kernel_files.cache_clear()
        return compiles('#include "cuda/kernels/search.h"')

    monkeypatch.setattr(ib._core, "kernel_files", lambda: files)
    assert compiles_after_editing("cuda/kernels/search.h")
    assert compiles_after_editing("math/types.h")  # included by way of two other files
    assert not compiles_after_editing("cuda/kernels/sort.cu")


def test_kernel_files_include_each_other_only_in_the_way_that_the_key_follows():
    for name, text in ib._core.kernel_files().items():
        lines = [line for line in text.decode().splitlines() if re.match(r"\s*#\s*include(?! <)", line)]
        assert all(kernel_cache.INCLUDE.search(line) for line in lines), name


def test_the_key_covers_curands_header(compiles, monkeypatch, tmp_path):
    monkeypatch.setattr(nvidia_libraries, "curand_headers", lambda: (str(tmp_path),))
    for text in ("one release", "another"):
        (tmp_path / "curand_philox4x32_x.h").write_text(text)
        assert [compiles("draw.cuh"), compiles("draw.cuh")] == [True, False]


def replaced_by(make):
    return lambda path, other: (path.unlink(), make(path))


DAMAGE = {
    "empty": lambda path, other: path.write_bytes(b""),
    "cut short": lambda path, other: path.write_bytes(path.read_bytes()[:-1]),
    "a changed byte": lambda path, other: path.write_bytes(path.read_bytes().replace(b"1;", b"2;")),
    "another kernel": lambda path, other: shutil.copy(other, path),
    "writable by others": lambda path, other: path.chmod(0o666),
    "a pipe": replaced_by(os.mkfifo),
    "a link": lambda path, other: (path.rename(other), path.symlink_to(other)),
    "a dead link": replaced_by(lambda path: path.symlink_to("nowhere")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_file_is_replaced(cache, compiles, damage):
    compiles()
    (path,) = cache.iterdir()
    compiles("another")
    DAMAGE[damage](path, *set(cache.iterdir()) - {path})
    assert [compiles(), compiles()] == [True, False]


def test_it_is_private(cache, compiles, monkeypatch):
    umask = os.umask(0)
    try:
        compiles()
    finally:
        os.umask(umask)
    assert [path.stat().st_mode & 0o777 for path in (cache, *cache.iterdir())] == [0o700, 0o600]


@pytest.mark.parametrize(("owner", "is_trusted"), [(0, True), (4242, False)])
def test_only_this_user_and_root_are_trusted(compiles, monkeypatch, owner, is_trusted):
    compiles()
    fstat = os.fstat
    monkeypatch.setattr(os, "fstat", lambda file: os.stat_result((*fstat(file)[:4], owner, *fstat(file)[5:])))
    monkeypatch.setattr(os, "geteuid", lambda: 1234)
    assert compiles() != is_trusted


def test_it_is_bounded_and_keeps_what_is_in_use(cache, compiles, monkeypatch):
    monkeypatch.setenv("ISOBIT_CACHE_BYTES", "48000")
    compiles()
    (cache / "notes.txt").write_bytes(bytes(99_000))
    abandoned = cache / f"{'0' * 64}.cubin.x1y2"
    abandoned.write_bytes(bytes(500))
    for k in range(300):
        for path in cache.iterdir():  # files' clocks are coarse
            os.utime(path, (0, path.stat().st_mtime - 1))
        assert [compiles(), compiles(str(k))] == [False, True]
    assert 40_000 < sum(path.stat().st_size for path in cache.glob("*.cubin")) <= 48_000
    assert (abandoned.exists(), (cache / "notes.txt").exists()) == (False, True)


def test_a_size_of_zero_turns_it_off_and_a_bad_one_is_named(cache, compiles, monkeypatch):
    monkeypatch.setenv("ISOBIT_CACHE_BYTES", "0")
    assert [compiles(), compiles(), cache.exists()] == [True, True, False]
    monkeypatch.setenv("ISOBIT_CACHE_BYTES", "1G")
    with pytest.raises(ValueError, match="ISOBIT_CACHE_BYTES is '1G'"):
        compiles()


def test_a_read_only_cache_still_serves(compiles, monkeypatch):
    def refuse(*arguments, **keywords):
        raise OSError(30, "Read-only file system")

    compiles()
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr("tempfile.mkstemp", refuse)
    assert [compiles(), compiles("new"), compiles("new")] == [False, True, True]


def test_a_folder_that_cannot_be_made_only_costs_time(cache, compiles):
    cache.touch()
    assert [compiles(), compiles()] == [True, True]


def test_a_user_with_no_home_has_a_folder(monkeypatch):
    monkeypatch.delenv("ISOBIT_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert kernel_cache.folder() == Path.home() / ".cache/isobit"
    monkeypatch.setattr(os.path, "expanduser", str)
    assert kernel_cache.folder().is_absolute()


def test_a_full_disk_leaves_nothing_behind(cache):
    source = f"""
        import isobit._runtime.kernel_cache, resource
        ib._runtime.nvidia_libraries.nvrtc()
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        print(ib._runtime.kernel_cache.find_cubin({SOURCE!r}, 80)[1:4])
    """
    assert script(source) == "b'ELF'\n"
    assert list(cache.iterdir()) == []


def test_racing_processes_never_see_a_part_of_a_file(cache):
    source = """
        import isobit._runtime.kernel_cache
        ib._core.compile_kernel = lambda source, options: source.encode() * 20_000
        ib._runtime.kernel_cache._checksum = lambda path, cubin: bytes(32)  # which would hide a torn file
        for k in range(200):
            assert ib._runtime.kernel_cache.find_cubin(f"{k % 40:2}", 80) == f"{k % 40:2}".encode() * 20_000
    """
    with ThreadPoolExecutor(3) as pool:
        outputs = pool.map(lambda _: script(source, ISOBIT_CACHE_BYTES=16 * 50_000), range(3))
    assert list(outputs) == [""] * 3
    assert {path.suffix for path in cache.iterdir()} == {".cubin"}
