"""Print the compiler flags that find cuda.h and cufft.h, in a toolkit or in NVIDIA's wheels."""

import shlex
import sys
from pathlib import Path

from cuda.pathfinder import find_nvidia_header_directory


def main() -> None:
    folders = {name: find_nvidia_header_directory(name) for name in ("cudart", "cufft", "nvcc")}
    found = [Path(folder) for folder in dict.fromkeys(folders.values()) if folder]
    for header, wheel in [
        ("cuda.h", "nvidia-cuda-runtime"),
        ("cufft.h", "nvidia-cufft"),
        ("crt/host_defines.h", "nvidia-cuda-crt"),
    ]:
        if not any((folder / header).exists() for folder in found):
            sys.exit(f"gpusim: {header} was not found; install the CUDA toolkit or the wheel {wheel}")
    print(*(f"-isystem {shlex.quote(str(folder))}" for folder in found))


if __name__ == "__main__":
    main()
