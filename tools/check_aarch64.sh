#!/usr/bin/env bash
# Cross-builds for aarch64, and runs the self-test under qemu. `make aarch64` runs it.
# Needs Debian 12's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, qemu-user and mmdebstrap.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$PWD/build/aarch64
root=$work/root
python=$root/usr/bin/emulated-python

if [ ! -x "$python" ]; then
    rm -rf "$work"
    mkdir -p "$work"
    mmdebstrap --quiet --mode=chrootless --variant=extract --arch=arm64 \
        --include=python3,libpython3-dev,libstdc++6 bookworm "$root"
    "${PYTHON:-python3}" -m pip install --quiet --target "$work/packages" --python-version 3.11 --only-binary :all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        setuptools numpy scipy cuda-pathfinder threadpoolctl
    # With -0, this script is sys.executable, so child processes are emulated too.
    cat >"$python" <<END
#!/bin/sh
exec qemu-aarch64 -cpu neoverse-n1 -L "$root" -0 "\$0" "$root/usr/bin/python3" "\$@"
END
    chmod +x "$python"
fi

export PYTHONPATH=$work/lib:$work/packages:$PWD/tests
rm -rf "${work:?}/lib"
CC=aarch64-linux-gnu-gcc CPPFLAGS="-idirafter $root/usr/include" \
    "$python" setup.py --quiet build --build-base "$work" --build-lib "$work/lib"

"$python" -m isobit selftest --device cpu
echo "Again, flushing subnormals and rounding upwards:"
"$python" tests/scripts/selftest_in_bad_fp_mode.py --device cpu --family casts --family formulas --family counts
