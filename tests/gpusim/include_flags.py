"""Print the compiler flags that find NVIDIA's headers, in a toolkit or in NVIDIA's wheels."""

import shlex
import sys

from cuda.pathfinder import find_nvidia_header_directory

WHEELS = {
    "cudart": "nvidia-cuda-runtime",
    "cufft": "nvidia-cufft",
    "cccl": "nvidia-cuda-cccl",
    "cublas": "nvidia-cublas",
    "cusolver": "nvidia-cusolver",
}


def main() -> None:
    folders = []
    for library, wheel in WHEELS.items():
        folder = find_nvidia_header_directory(library)
        if folder is None:
            sys.exit(f"gpusim: the {library} headers were not found; install the CUDA toolkit or {wheel}")
        folders.append(folder)
    print(*(f"-isystem {shlex.quote(folder)}" for folder in dict.fromkeys(folders)), "-idirafter fallback")


if __name__ == "__main__":
    main()
