"""Pickle, copy and deepcopy."""

import base64
import copy
import pickle

import isobit as ib
import numpy as np
import pytest
from support import DTYPES, assert_same, awkward, layouts, ordinary, python, script

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)

# Format 1, written on cuda:0: an array, a generator of seed 7 after three draws, and a ufunc.
# Users have such files, so this must load for ever. A new format adds a recording.
RECORDED = base64.b64decode(
    "gASVowAAAAAAAACMEGlzb2JpdC5fcGlja2xpbmeUjApsb2FkX2FycmF5lJOUKEsBjAM8ZjSUSwJLAoaUjAZjdWRhOjCUQxAAAMA/"
    "AABAQAAAAMAAAIBAlHSUUpSMDWlzb2JpdC5yYW5kb22UjAlHZW5lcmF0b3KUk5QpgZQoSwFLB0sGjAZjdWRhOjCUdJRiaACMCmxv"
    "YWRfdWZ1bmOUk5SMA2FkZJSFlFKUh5Qu"
)
# Format 1 again: the result tuples of [3, 1, 3], a MemoryInfo, and the ufuncs with two results.
RECORDED_TUPLES = base64.b64decode(
    "gASVqQIAAAAAAAAojAxpc29iaXQuX3NldHOUjA9VbmlxdWVBbGxSZXN1bHSUk5QojBBpc29iaXQuX3BpY2tsaW5nlIwKbG9hZF9h"
    "cnJheZSTlChLAYwDfGkxlEsChZSMA2NwdZRDAgEDlHSUUpRoBShLAYwDPGk4lEsChZSMA2NwdZRDEAEAAAAAAAAAAAAAAAAAAACU"
    "dJRSlGgFKEsBjAM8aTiUSwOFlIwDY3B1lEMYAQAAAAAAAAAAAAAAAAAAAAEAAAAAAAAAlHSUUpRoBShLAYwDPGk4lEsChZSMA2Nw"
    "dZRDEAEAAAAAAAAAAgAAAAAAAACUdJRSlHSUgZRoAIwSVW5pcXVlQ291bnRzUmVzdWx0lJOUaAUoSwGMA3xpMZRLAoWUjANjcHWU"
    "QwIBA5R0lFKUaAUoSwGMAzxpOJRLAoWUjANjcHWUQxABAAAAAAAAAAIAAAAAAAAAlHSUUpSGlIGUaACME1VuaXF1ZUludmVyc2VS"
    "ZXN1bHSUk5RoBShLAYwDfGkxlEsChZSMA2NwdZRDAgEDlHSUUpRoBShLAYwDPGk4lEsDhZSMA2NwdZRDGAEAAAAAAAAAAAAAAAAA"
    "AAABAAAAAAAAAJR0lFKUhpSBlIwMaXNvYml0LnN0YXRzlIwIQ29tYmluZWSUk5RoBShLAYwDPGY0lCmMA2NwdZRDBFVVFUCUdJRS"
    "lGgFKEsBjAM8aTSUKYwDY3B1lEMEAwAAAJR0lFKUaAUoSwGMAzxmNJQpjANjcHWUQwTvW3E/lHSUUpSHlIGUjA5pc29iaXQuX21l"
    "bW9yeZSMCk1lbW9yeUluZm+Uk5QoSwFLAksDSwR0lIGUjBNpc29iaXQuX2VsZW1lbnR3aXNllIwGZGl2bW9klJOUaFmMBWZyZXhw"
    "lJOUaFmMBG1vZGaUk5R0lC4="
)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_and_protocol_keeps_its_bits_and_device(device, dtype):
    host = awkward(dtype)
    x = ib.asarray(host)
    for protocol in PROTOCOLS:
        with ib.default_device("cpu"):
            loaded = pickle.loads(pickle.dumps(x, protocol))
        assert loaded.device == device
        assert_same(loaded, host)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (3, 4)])
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x, 5))])
def test_a_clone_of_any_layout_is_its_own(device, shape, clone):
    host = ordinary("float32", shape)
    for x in layouts(host):
        other = clone(x)
        other += 1
        assert other.device == device
        assert_same(x, host)
        assert_same(other, host + 1)


def test_deepcopy_keeps_one_array_one(device):
    first, second = copy.deepcopy([ib.ones(2)] * 2)
    assert first is second


def test_protocol_5_sends_the_elements_out_of_band(device):
    host, buffers = np.arange(10_000.0), []
    header = pickle.dumps(ib.asarray(host), 5, buffer_callback=buffers.append)
    assert len(header) < 200
    received = [bytes(buffer.raw()) for buffer in buffers]
    assert received == [host.tobytes()]
    assert_same(pickle.loads(header, buffers=received), host)
    with pytest.raises(pickle.UnpicklingError, match="79999 bytes"):
        pickle.loads(header, buffers=[received[0][1:]])


def test_the_recorded_pickle_opens_with_or_without_its_gpu():
    x, generator, ufunc = pickle.loads(RECORDED)
    assert x.device == generator.device == ("cuda:0" if "cuda:0" in ib.devices() else "cpu")
    assert_same(x, np.float32([[1.5, 3], [-2, 4]]))
    assert_same(generator.random(2), ib.random.default_rng(7).random(5)[3:].get())
    assert ufunc is ib.add


def test_the_recorded_result_tuples_open_in_a_new_process():
    source = f"import pickle; print(len(pickle.loads({RECORDED_TUPLES!r})))"
    assert python("-c", source) == "8\n"
    recorded, x = pickle.loads(RECORDED_TUPLES), ib.asarray([3, 1, 3], "i1", device="cpu")
    for *tuples, memory, first, second, third in recorded, pickle.loads(pickle.dumps(recorded)):
        works = ib.unique_all, ib.unique_counts, ib.unique_inverse, ib.stats.combine
        for got, work in zip(tuples, works, strict=True):
            assert type(got) is type(work(x))
            assert [part.tolist() for part in got] == [part.tolist() for part in work(x)]
        assert (type(memory), memory) == (type(ib.memory_info()), (1, 2, 3, 4))
        assert (first, second, third) == (ib.divmod, ib.frexp, ib.modf)


def test_a_new_pickle_names_only_public_modules():
    for protocol in PROTOCOLS:
        items = pickle.loads(RECORDED), pickle.loads(RECORDED_TUPLES), ib.sum, ib.DeviceError("lost")
        assert b"isobit._" not in pickle.dumps(items, protocol)
    source = f"import pickle; print(pickle.loads({pickle.dumps(items)!r})[0][0].tolist())"
    assert python("-c", source) == "[[1.5, 3.0], [-2.0, 4.0]]\n"


def test_a_pickle_from_a_missing_gpu_goes_to_the_default_device(device):
    x, generator, _ = pickle.loads(RECORDED.replace(b"cuda:0", b"cuda:9"))
    assert x.device == generator.random().device == device


def test_a_pickle_made_on_a_gpu_opens_on_a_laptop(gpu):
    source = f"import pickle; print(repr(pickle.loads({pickle.dumps(ib.arange(3))!r})))"
    output = script(source, ISOBIT_DEVICE=None, CUDA_VISIBLE_DEVICES="", GPUSIM_DEVICES=0)
    assert output == "Array([0, 1, 2], dtype=int64, device='cpu')\n"


def test_the_other_byte_order_loads():
    load, (version, _, *rest, _) = ib.zeros(2, "int16").__reduce_ex__(4)
    assert load(version, ">i2", *rest, b"\0\1\1\0").tolist() == [1, 256]


def test_a_later_format_says_to_upgrade():
    load, (version, *_) = ib.zeros(2).__reduce_ex__(4)
    for attempt in (lambda: load(version + 1), lambda: ib.random.default_rng().__setstate__((version + 1,))):
        with pytest.raises(pickle.UnpicklingError, match="upgrade isobit"):
            attempt()


def test_a_generator_goes_on_with_its_stream(device):
    generator = ib.random.default_rng()
    generator.random(5, "float32")
    clones = [copy.copy(generator), copy.deepcopy(generator)]
    clones += [pickle.loads(pickle.dumps(generator, protocol)) for protocol in PROTOCOLS]
    following = generator.random(4)
    for clone in clones:
        assert clone.device == device
        assert_same(clone.random(4), following)


def test_a_ufunc_goes_by_its_name():
    for ufunc in (*ib._core.ufuncs.values(), ib.divmod, ib.modf, ib.frexp):
        assert copy.deepcopy(ufunc) is ufunc
        assert all(pickle.loads(pickle.dumps(ufunc, protocol)) is ufunc for protocol in PROTOCOLS)
