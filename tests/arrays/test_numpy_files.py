"""Reading and writing NumPy's formats, with NumPy at the other end."""

import io
import os
import resource
import signal

import isobit as ib
import numpy as np
import pytest
from support import assert_same

HOST = np.arange(6.0).reshape(2, 3) / 7


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_npy(device, tmp_path):
    with ib.strict_transfers():
        np.save("a", ib.asarray(HOST).T)
    assert_same(np.load("a.npy"), HOST.T)
    np.save("b", HOST.astype(">f4"))
    for mode in (None, "r"):
        x = ib.load(tmp_path / "b.npy", mode)
        assert x.device == device
        assert_same(x, HOST.astype("f4"))
    file = io.BytesIO()
    ib.save(file, x.sum())
    ib.save(file, [x, x])
    file.seek(0)
    assert [ib.load(file, device="cpu").shape for _ in range(2)] == [(), (2, 2, 3)]
    with pytest.raises(ValueError, match="mmap_mode"):
        ib.load("b.npy", "w+")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(device, save):
    save("a", ib.asarray(HOST), host=HOST, name="M13")
    with np.load("a.npz") as theirs, ib.load("a.npz") as ours:
        assert sorted(ours) == sorted(theirs) == ["arr_0", "host", "name"]
        assert (ours["name"], ours["host"].device, "x" in ours) == ("M13", device, False)
        assert_same(ours["arr_0"], HOST)
        assert_same(theirs["arr_0"], HOST)


def test_pickles_masks_and_twice_used_names_are_refused(cpu):
    for save in (ib.save, ib.savez):
        with pytest.raises(ValueError, match="allow_pickle"):
            save("a", {1: 2})
    for save in (ib.save, ib.savez, ib.savetxt):
        with pytest.raises(TypeError, match="masked"):
            save("a", np.ma.array([1, 2], mask=[0, 1]))
    with pytest.raises(ValueError, match="arr_0"):
        ib.savez("a", 1, arr_0=2)
    assert not os.listdir()
    ib.save("a", {1: 2}, allow_pickle=True)
    with pytest.raises(ValueError, match="allow_pickle"):
        ib.load("a.npy")
    assert ib.load("a.npy", allow_pickle=True).item() == {1: 2}


@pytest.mark.parametrize(("save", "name"), [(ib.save, "a.npy"), (ib.savez, "a.npz"), (ib.savetxt, "a.txt")])
def test_a_failed_write_leaves_the_old_file(cpu, tmp_path, save, name):
    (tmp_path / name).write_text("old")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large|written"):
            save(name, ib.ones(10_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (os.listdir(), (tmp_path / name).read_text()) == ([name], "old")


def test_a_link_stays_a_link(cpu):
    os.symlink("elsewhere", "a.npy")
    ib.save("a.npy", ib.asarray(HOST))
    assert os.path.islink("a.npy")
    assert_same(np.load("elsewhere"), HOST)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_text(device, name):
    np.savetxt(name, ib.asarray(HOST), delimiter=",", header="a,b,c")
    assert_same(np.loadtxt(name, delimiter=","), HOST)
    assert_same(ib.loadtxt(name, delimiter=",", usecols=1), HOST[:, 1])
    ib.savetxt(name, ib.asarray([2**60 + 1, 1]))
    assert ib.loadtxt(name, int).tolist() == [2**60 + 1, 1]
    assert_same(ib.genfromtxt(["1,,3"], delimiter=","), [1, np.nan, 3])
    with pytest.raises(TypeError, match="no NaN"):
        ib.genfromtxt(["1,,3"], int, delimiter=",")
    with pytest.raises(ValueError, match="could not convert"):
        ib.loadtxt(["1.5"], int)


def test_data_with_no_header(device):
    np.arange(4, dtype=">i2").tofile("raw")
    assert_same(ib.fromfile("raw", ">i2", 2, offset=2), np.array([1, 2], "i2"))
    assert_same(ib.frombuffer(HOST.tobytes(), offset=8), HOST.ravel()[1:])
    assert_same(ib.fromfile(io.StringIO("1, 2.5,\n"), sep=","), [1, 2.5])
    assert_same(ib.fromstring("0 1\n2", bool, 2, sep=" "), [False, True])
    assert_same(ib.fromiter(iter(int, 1), "f4", 2), np.zeros(2, "f4"))
    for read, error, cause in [
        (lambda: ib.fromfile("raw", "i2", 5), ValueError, "only 4"),
        (lambda: ib.fromfile("raw", "i2", offset=1), ValueError, "whole number"),
        (lambda: ib.fromfile("raw", "i2", offset=10), ValueError, "only 8"),
        (lambda: ib.fromstring("1 300", "u1", sep=" "), OverflowError, "300"),
        (lambda: ib.fromstring("1 x 3", sep=" "), ValueError, "'x'"),
        (lambda: ib.fromiter(range(2), int, 3), ValueError, "only 2"),
    ]:
        with pytest.raises(error, match=cause):
            read()


def test_a_name_that_ends_as_a_members_does(cpu):
    ib.savez("both", **{"a": 1, "a.npy": 2})
    with ib.load("both.npz") as both:
        assert {name: x.item() for name, x in both.items()} == {"a": 1, "a.npy": 2}
