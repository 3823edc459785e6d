"""What is missing or broken about a GPU is named, with how to fix it, and the CPU still works."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import isobit as ib
import pytest
from cuda import pathfinder
from gpusim import control
from support import script

CUDA_12, CUDA_13 = 'pip install "isobit[cuda12]"', 'pip install "isobit[cuda13]"'

WITHOUT = """
    from cuda import pathfinder
    def hide(function):
        find = getattr(pathfinder, function)
        def search(name):
            if name != {!r}:
                return find(name)
            if function.startswith("load"):
                raise pathfinder.DynamicLibNotFoundError(name)
        setattr(pathfinder, function, search)
    hide("load_nvidia_dynamic_lib"), hide("find_nvidia_header_directory")
"""
NVRTC_POSING_AS = """
    load = ib._core.load_nvrtc
    ib._core.load_nvrtc = lambda path: (*{}, load(path)[2])
"""
FALL_BACK = """
    print(ib.ones(1).device, ib.devices(), flush=True)
    ib.ones(1, device="cuda")
"""


def assert_warns_once_and_cuda_is_refused(remedy, prelude="", **settings):
    output = script(prelude + FALL_BACK, status=1, ISOBIT_DEVICE=None, **settings)
    warning, _, error = output.partition("cpu ['cpu']\n")
    assert warning.count("RuntimeWarning") == warning.count(remedy) == 1
    assert remedy in re.search("^(isobit.Device|Memory)Error.*\n", error, re.MULTILINE)[0]


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize(
    ("remedy", "prelude", "settings"),
    [
        ("needs sm_75 or later", "", {"GPUSIM_ARCH": "sm_70"}),
        ("pip install --upgrade nvidia-cuda-nvrtc\n", "", {"GPUSIM_ARCH": "sm_990"}),
        (f"release 525 or later, then run: {CUDA_12}", "", {"GPUSIM_DRIVER_VERSION": 11080}),
        (CUDA_12, NVRTC_POSING_AS.format((13, 0)), {"GPUSIM_DRIVER_VERSION": 12040}),
        (f"needs 12.8 or later. To install it: {CUDA_13}", NVRTC_POSING_AS.format((12, 4)), {}),
        (CUDA_13, WITHOUT.format("nvrtc"), {}),
        (CUDA_12, WITHOUT.format("nvrtc"), {"GPUSIM_DRIVER_VERSION": 12040}),
        ("reboot", "", {"GPUSIM_FAIL": "cuInit:1:803:-1"}),
        ("which processes hold", "", {"GPUSIM_FAIL": "cuDevicePrimaryCtxRetain:1:2:-1"}),
        ("compute mode", "", {"GPUSIM_FAIL": "cuDevicePrimaryCtxRetain:1:46:-1"}),
    ],
    ids=[
        "old card",
        "new card",
        "old driver",
        "new NVRTC",
        "old NVRTC",
        "no NVRTC",
        "none for 12",
        "updated",
        "full",
        "taken",
    ],
)
def test_an_unusable_gpu(remedy, prelude, settings):
    assert_warns_once_and_cuda_is_refused(remedy, prelude, **settings)


def loaded_by_another_library(version):
    """Importing PyTorch loads the NVRTC that it was built with."""
    path = pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path
    return f"{NVRTC_POSING_AS.format(version)}\n    import ctypes\n    ctypes.CDLL({path!r})"


@pytest.mark.simulator
@pytest.mark.parametrize(("version", "card"), [((12, 6), "sm_80"), ((12, 8), "sm_990")])
def test_an_old_nvrtc_that_another_library_loaded(version, card):
    remedy = "call isobit.devices() before importing that library"
    assert_warns_once_and_cuda_is_refused(remedy, loaded_by_another_library(version), GPUSIM_ARCH=card)


@pytest.mark.simulator
def test_the_libraries_of_cuda_12_8_keep_the_gpu(tmp_path):
    source = f"""{loaded_by_another_library((12, 8))}
    compile_kernel, load_cufft = ib._core.compile_kernel, ib._core.load_cufft
    def compile_as_12_8(source, options):
        assert b"--no-cache" not in options  # an option that it does not know
        return compile_kernel(source, options)
    ib._core.compile_kernel = compile_as_12_8
    ib._core.load_cufft = lambda path: load_cufft(path) and 11303
    spectrum = ib.fft.fft(ib.ones(2, "c8"))
    print(spectrum.device, spectrum.tolist())
    """
    output = script(source, ISOBIT_DEVICE=None, ISOBIT_CACHE_DIR=tmp_path, CUDA_CACHE_DISABLE=1)
    assert output == "cuda:0 [(2+0j), 0j]\n"


@pytest.mark.skipif(control.ACTIVE, reason="the simulator is loaded first")
def test_a_driver_that_lacks_a_function(tmp_path):
    command = [os.environ.get("CC", "cc"), "-shared", "-o", tmp_path / "libcuda.so.1", "-xc", "-"]
    subprocess.run(command, input=b"int cuInit(unsigned flags) { return 0; }", check=True)
    assert_warns_once_and_cuda_is_refused("Update the NVIDIA driver to release 525", LD_LIBRARY_PATH=tmp_path)


def test_no_driver_is_no_warning():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        output = script(FALL_BACK, status=1, ISOBIT_DEVICE=None)
    else:
        pytest.skip("this machine has a driver")
    assert output.startswith("cpu ['cpu']\n")
    assert f"no NVIDIA driver was found (libcuda.so.1). Install one and run `{CUDA_13}`" in output


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.simulator
@pytest.mark.parametrize(
    ("prelude", "work", "cause"),
    [
        (WITHOUT.format("cufft"), "ib.fft.fft(x)", "cuFFT could not be loaded"),
        ("\n    ib._core.load_cufft = lambda path: 13000", "ib.fft.fft(x)", "CUDA 14's cuFFT"),
        (WITHOUT.format("curand"), "ib.random.default_rng(1).random(2)", "cuRAND's headers"),
        (WITHOUT.format("cccl"), "ib.random.default_rng(1).random(2)", "CCCL's headers"),
    ],
    ids=["no cuFFT", "new cuFFT", "no cuRAND", "no CCCL"],
)
def test_a_missing_library_stops_only_what_needs_it(prelude, work, cause):
    source = f"""{prelude}
    x = ib.ones(2)
    try:
        {work}
    except ib.DeviceError as error:
        print(error, x + x)
    """
    output = script(source)
    assert cause in output
    assert output.endswith(f"{CUDA_13} [2. 2.]\n")


@pytest.mark.simulator
def test_cufft_without_its_own_dependencies():
    x = ib.ones(77)
    failing = control.failing("cufftMakePlanMany64", error=0x11, times=None)  # CUFFT_MISSING_DEPENDENCY
    with failing, pytest.raises(ib.DeviceError, match=re.escape(CUDA_13)):
        ib.fft.fft(x, 977)


def lasting_errors():
    """The codes after which, in cuda.h's words, the process must be relaunched."""
    header = Path(pathfinder.find_nvidia_header_directory("cudart"), "cuda.h").read_text()
    entries = re.findall(r"/\*\*((?:(?!\*/).)*)\*/\s*CUDA_ERROR_\w+\s*=\s*(\d+)", header, re.DOTALL)
    return [int(code) for text, code in entries if re.search(r"relaunched|cannot be used", text)]


@pytest.mark.simulator
def test_after_a_lasting_error_every_call_says_to_restart():
    codes = lasting_errors()
    assert {700, 710, 719} < set(codes)
    source = f"""
        from gpusim import control
        from scripts.fault_injection import in_a_child
        def ruin(code, function):
            x = ib.ones(4)
            calls = [lambda: ib.fft.fft(x + 0j).get(), x.sum, x.get, lambda: ib.ones(1), ib.synchronize]
            calls += [ib.memory_info, ib.free_cached_memory, x.__dlpack__]
            told = []
            with control.failing(function, error=code):
                for call in calls:
                    try:
                        call()
                    except ib.DeviceError as error:
                        told.append("until the process restarts" in str(error))
                    control.recover()  # isobit must remember by itself
            return told == [True] * len(calls) and ib.ones(2, device="cpu").sum().item() == 2
        ib._runtime.nvidia_libraries.nvrtc()
        print([code for code in {codes} if not in_a_child(ruin, code, "cuEventSynchronize")])
        print([in_a_child(ruin, 700, name) for name in ("cufftCreate", "cufftExecZ2Z", "cuMemFreeAsync")])
    """
    assert script(source) == "[]\n[True, True, True]\n"
