"""Builds isobit._core. It takes a C compiler and no CUDA: kernels are embedded as text, for NVRTC."""

import os
import platform
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CSRC = Path("csrc")

# These follow the user's CFLAGS, and so undo -Ofast and its kin. They go to the linker too, where those
# would add start-up code that turns on flush-to-zero in the whole process.
STRICT_FLOATS = [
    "-O3",
    "-fno-fast-math",
    "-fno-unsafe-math-optimizations",
    "-fno-finite-math-only",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
]
# ISOBIT_CFLAGS comes last. It is for development: -O0, -Werror, sanitizers.
EXTRA = shlex.split(os.environ.get("ISOBIT_CFLAGS", ""))
COMPILE = ["-std=c11", "-Wall", "-Wextra", "-fvisibility=hidden", "-fno-strict-aliasing", "-fopenmp-simd"]
# `a | b` on truth values keeps the inner loops free of branches, and clang would warn of each.
COMPILE += ["-Wno-bitwise-instead-of-logical", "-Wno-bitwise-conditional-parentheses"]
# Line numbers alone. Python's own -g tracks every variable of the vector loops, and is much slower.
COMPILE += ["-g1"]

INSTRUCTION_SETS = {"baseline": []}
if platform.machine() == "x86_64":
    AVX2 = ["-mavx2", "-mfma"]
    AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
    INSTRUCTION_SETS |= {"avx2": AVX2, "avx512": AVX512}


def files(*patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in CSRC.glob(pattern))


def is_stale(target: str, inputs: list[str]) -> bool:
    """As setuptools.modified judges it. A GPU machine's own setuptools may be too old to have that."""
    try:
        return max(map(os.path.getmtime, inputs)) > os.path.getmtime(target)
    except FileNotFoundError:
        return True


def embed_kernel_files() -> str:
    """C source that defines what csrc/cuda/cuda.h declares."""
    paths = files("math/**/*.*", "cuda/kernels/*")
    names = ", ".join(f'"{path.relative_to(CSRC).as_posix()}"' for path in paths)
    texts = ",\n".join('"' + "".join(f"\\{byte:o}" for byte in path.read_bytes()) + '"' for path in paths)
    return (
        f"const int ib_kernel_file_count = {len(paths)};\n"
        f"const char *const ib_kernel_file_names[] = {{{names}}};\n"
        f"const char *const ib_kernel_file_texts[] = {{{texts}}};\n"
    )


class Build(build_ext):
    """Compiles in parallel, and csrc/cpu/simd once for each instruction set."""

    def write_if_changed(self, name: str, text: str) -> str:
        path = Path(self.build_temp, name)
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return str(path)

    def build_extension(self, ext: Extension) -> None:
        flags = COMPILE + STRICT_FLOATS + EXTRA
        settings = self.write_if_changed("flags", repr([self.compiler.compiler_so, flags, numpy.__version__]))

        def build_object(source: str, isa: str | None) -> str:
            folder = os.path.join(self.build_temp, isa or "common")
            (target,) = self.compiler.object_filenames([source], output_dir=folder)
            rule = Path(target).with_suffix(".d")  # the files that -MMD saw last time, as a rule for make
            inputs = rule.read_text().replace("\\\n", "").split()[1:] if rule.exists() else [str(rule)]
            ours = [name for name in inputs if not os.path.isabs(name)]
            if self.force or is_stale(target, [*ours, settings, __file__]):
                own = [f"-DIB_ISA={isa}", *INSTRUCTION_SETS[isa]] if isa else []
                self.compiler.compile(
                    [source], folder, include_dirs=ext.include_dirs, extra_postargs=["-MMD", *own, *flags]
                )
            return str(target)

        simd = list(map(str, files("cpu/simd/**/*.c")))
        jobs: list[tuple[str, str | None]] = [(source, isa) for source in simd for isa in INSTRUCTION_SETS]
        jobs += [(source, None) for source in ext.sources if source not in simd]
        jobs.append((self.write_if_changed("kernel_files.c", embed_kernel_files()), None))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(lambda job: build_object(*job), jobs))
        self.compiler.link_shared_object(
            objects,
            self.get_ext_fullpath(ext.name),
            libraries=["m", "dl", "pthread"],
            extra_postargs=STRICT_FLOATS + EXTRA,
        )


setup(
    ext_modules=[
        Extension(
            "isobit._core", list(map(str, files("**/*.c"))), include_dirs=[str(CSRC), numpy.get_include()]
        )
    ],
    cmdclass={"build_ext": Build},
)
