#!/usr/bin/env bash
# Installs the last commit in each way that a user can, in new environments outside the checkout, and runs
# the demo, the self-test and a small stack in each. `make installs` runs it. Arguments choose among the
# ways: wheel, sdist and git.
# Needs gcc, clang, binutils, unshare, and the oldest and the newest supported Python.
set -euo pipefail

oldest=${OLDEST_PYTHON:-python3.11}
newest=${NEWEST_PYTHON:-python3.15}
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH ISOBIT_DEVICE
export ISOBIT_CACHE_DIR=$work/kernels PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
TIMEFORMAT="It took %0R s, and %0U + %0S s of processor time."

# install NAME PYTHON PIP_ARGUMENT...
install() {
    printf '\n== %s\n' "$1"
    "$2" -m venv --upgrade-deps "$1" # pip 23 cannot parse `name @ git+file:///...`
    time "$1/bin/pip" install --no-compile "${@:3}"
}

check_cpu() {
    ISOBIT_DEVICE=cpu "$1/bin/python" -m isobit demo
    "$1/bin/python" -m isobit selftest --device cpu
    local night=$1/night
    "$1/bin/python" -m isobit simulate "$night"
    "$1/bin/python" -m isobit stack "$night"/lights/*.fits --bias "$night/bias" --dark "$night/dark" \
        --flat "$night/flat" -o "$night/stack.fits" --catalog "$night/stars.ecsv" --device cpu |
        grep "stars.ecsv: 25 sources"
    test -s "$night/stack.png"
}

# Runs a command with an empty folder in the place of each CUDA toolkit.
without_toolkit() {
    # shellcheck disable=SC2016
    env -u CUDA_HOME -u CUDA_PATH -u CONDA_PREFIX -u LD_LIBRARY_PATH unshare --map-root-user --mount sh -ec '
        for toolkit in /usr/local/cuda* /opt/cuda*; do
            if [ -d "$toolkit" ]; then mount -t tmpfs none "$toolkit"; fi
        done
        exec "$@"' sh "$@"
}

# NVIDIA's wheels load, and with them every family of kernels compiles and runs on a simulated card.
check_cuda() {
    local python=$work/$1/bin/python
    local simulated=(without_toolkit env PYTHON="$python" GPUSIM_ARCH="$2" GPUSIM_DRIVER_VERSION="$3")
    test "$(without_toolkit "$python" -m isobit | grep -Ec "^(NVRTC|cuFFT|cuBLAS|cuSOLVER|cuRAND).*$work/$1/")" = 5
    "${simulated[@]}" "$checkout/tests/gpusim/run" "$python" -m isobit demo
    "${simulated[@]}" "$checkout/tests/gpusim/run" "$python" -m isobit selftest --device cuda:0
}

check_wheel() {
    time CC=gcc tools/bin/python -m build --quiet --wheel --outdir dist dist/*.tar.gz
    PATH=$work/tools/bin:$PATH auditwheel repair --wheel-dir manylinux dist/*.whl
    "$oldest" -m zipfile --extract manylinux/*.whl unpacked
    readelf --dynamic unpacked/isobit/_core.*.so | grep NEEDED >needed
    if grep -Ev '\[(libc|libm|libdl|libpthread|ld-linux.*)\.so' needed; then
        echo "The wheel links more than the C library." >&2
        exit 1
    fi
    "$oldest" - >oldest.txt <<'END'
import tomllib
project = tomllib.load(open("clone/pyproject.toml", "rb"))["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["astro"]:
    print(requirement.replace(">=", "=="))
print("nvidia-cuda-nvrtc-cu12==12.8.*")
END
    install wheel "$oldest" --constraint oldest.txt "$(echo manylinux/*.whl)[astro,cuda12]"
    check_cpu wheel
    check_cuda wheel sm_80 12000
}

check_sdist() {
    CC=clang install sdist "$newest" "$(echo dist/*.tar.gz)[astro,cuda13]"
    check_cpu sdist
    check_cuda sdist sm_120 13000
}

check_git() {
    CC=gcc install git "$oldest" "isobit[astro] @ git+file://$work/clone"
    check_cpu git
}

[ $# -gt 0 ] || set -- wheel sdist git
git clone --quiet "$checkout" clone
install tools "$oldest" build auditwheel patchelf
tools/bin/python -m build --quiet --sdist --outdir dist clone
for way; do "check_$way"; done
printf '\nThese installs work: %s.\n' "$*"
