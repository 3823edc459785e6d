"""Each kind of kernel bug is caught, and the same kernel without the bug runs clean."""

import re

import numpy as np
import pytest

from gpusim import control
from gpusim import harness as h
from gpusim.harness import caught, cu

# `bug` is 0 or 1, `y` has 64 written ints, and `fresh` has 64 that nothing has written.
TEMPLATE = """
struct Table { int values[64]; };
__constant__ int constants[64] = {1};
__device__ __noinline__ void put(int *p, int i) { p[i] = i; }
__device__ __noinline__ int get(const int *p, int i) { return p[i]; }
KERNEL k(int *y, int *fresh, int bug, const __grid_constant__ Table table) {
    __shared__ int s[64], neighbour[64];
    extern __shared__ int dynamic[];
    int local[4];
    %s
}
"""

OUT_OF_BOUNDS = h.ILLEGAL_ADDRESS, "out of bounds"
MISALIGNED = h.MISALIGNED_ADDRESS, "misaligned"
RACE = h.LAUNCH_FAILED, "shared-memory race"
DIVERGENT = h.LAUNCH_FAILED, "divergent barrier"
UNLESS_BUG = "if (!bug) __syncthreads();"

BUGS = {
    "store past the end": ("y[T + bug] = 1;", *OUT_OF_BOUNDS),
    "load before the start": ("fresh[T] = y[(int)T - bug];", *OUT_OF_BOUNDS),
    "one lane far outside": ("y[T == 40 ? 99999 * bug : T] = 1;", *OUT_OF_BOUNDS),
    "atomic past the end": ("atomicAdd(y + T + bug, 1);", *OUT_OF_BOUNDS),
    "null pointer": ("put(bug ? nullptr : y, T);", h.ILLEGAL_ADDRESS, "not a device address"),
    "shared overrun": ("put(neighbour, T); put(s, T + bug); y[T] = get(neighbour, T);", *OUT_OF_BOUNDS),
    "dynamic shared overrun": ("dynamic[T + bug] = 1;", *OUT_OF_BOUNDS),
    "local overrun": ("put(local, T % 4 + bug); y[T] = get(local, T % 4);", *OUT_OF_BOUNDS),
    "constant overrun": ("y[T] = constants[T + bug];", *OUT_OF_BOUNDS),
    "parameter overrun": ("y[T] = table.values[T + bug];", *OUT_OF_BOUNDS),
    "write to a parameter": ("put(bug ? (int *)table.values : y, T);", h.ILLEGAL_ADDRESS, "read-only"),
    "misaligned vector": ("if (T < 8) ((int4 *)(y + bug))[T] = make_int4(T, 2, 3, 4);", *MISALIGNED),
    "misaligned full warp": ("if (T < 32) y[T + 32] = *(int *)((char *)y + 4 * T + bug);", *MISALIGNED),
    "misaligned shared": ("*(short *)((char *)dynamic + 2 * T + bug) = 1;", *MISALIGNED),
    "unwritten global": (
        "if (T != 50 || !bug) fresh[T] = 1; __syncthreads(); y[T] = fresh[T ^ 1];",
        h.LAUNCH_FAILED,
        "uninitialised global",
    ),
    "half-written global": (
        "for (int i = 0; i < 4 - bug; i++) ((char *)(fresh + T))[i] = i; y[T] = get(fresh, T);",
        h.LAUNCH_FAILED,
        "uninitialised global",
    ),
    "atomic on unwritten global": ("atomicAdd(bug ? fresh : y, 1);", h.LAUNCH_FAILED, "uninitialised global"),
    "unwritten shared": (
        "if (T >= bug) s[T] = 1; __syncthreads(); y[T] = s[63 - T];",
        h.LAUNCH_FAILED,
        "uninitialised shared",
    ),
    "unwritten local": ("put(local, 0); y[T] = get(local, bug);", h.LAUNCH_FAILED, "uninitialised local"),
    "read after write": (f"s[T] = 0; __syncthreads(); put(s, T); {UNLESS_BUG} y[T] = s[T ^ 32];", *RACE),
    "write after read": (f"s[T] = 0; __syncthreads(); y[T] = s[0]; {UNLESS_BUG} if (!T) put(s, 0);", *RACE),
    "two writers": ("dynamic[T >> bug] = T;", *RACE),
    "one flag, two values": ("dynamic[0] = 1 + (T == 37) * bug;", *RACE),
    "neighbouring bytes": ("((char *)dynamic)[T >> bug] = T;", *RACE),
    "atomic and read": (f"s[T] = 0; __syncthreads(); atomicAdd(s, 1); {UNLESS_BUG} y[T] = s[0];", *RACE),
    "within a warp": ("put(s, T); if (!bug) __syncwarp(); y[T] = s[T ^ 1];", *RACE),
    "beyond a partial syncwarp": (
        "put(s, T); __syncwarp(T & 16 ? 0xffff0000 : 0xffff); y[T] = s[T ^ (bug ? 16 : 8)];",
        *RACE,
    ),
    "syncwarp across warps": (
        "s[T] = 0; __syncthreads(); put(s, T); __syncwarp(); y[T] = s[T ^ (bug ? 32 : 16)];",
        *RACE,
    ),
    "exit before a barrier": ("if (T == 9 && bug) return; __syncthreads(); y[T] = 1;", *DIVERGENT),
    "two barriers": ("if (T < 32 * bug) y[T] = __syncthreads_or(T); else __syncthreads();", *DIVERGENT),
    "shuffle without all its lanes": (
        "if (T % 32 < 16) y[T] = __shfl_xor_sync(bug ? ~0u : 0xffff, T, 1); __syncthreads();",
        h.LAUNCH_FAILED,
        "divergent warp",
    ),
    "mask without the caller": ("y[T] = __ballot_sync(~bug, T);", h.ILLEGAL_INSTRUCTION, "leaves out"),
    "masks that disagree": (
        "y[T] = __ballot_sync(bug && T < 16 ? 0xffff : ~0u, T);",
        h.ILLEGAL_INSTRUCTION,
        "do not all pass",
    ),
    "trap": ("if (T == 63 && bug) __trap();", h.LAUNCH_FAILED, "trap"),
}


def run_body(body, bug):
    y = h.upload(np.zeros(64, np.int32))
    table = np.zeros((), [("values", "i4", 64)])
    h.launch(h.kernel(TEMPLATE % body), y, h.allocate(256), np.int32(bug), table, block=64, shared=256)
    return h.download(y, 64, np.int32)


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize("name", BUGS)
def test_planted_bug(name):
    body, code, cause = BUGS[name]
    run_body(body, 0)
    with caught(code, cause):
        run_body(body, 1)


def test_a_32_byte_vector_needs_its_whole_alignment():
    done = h.in_new_process(
        """
        source = 'KERNEL k(int *y) { asm("st.global.v8.b32 [%0], {1,2,3,4,5,6,7,8};" :: "l"(y)); }'
        with context():
            y = allocate(64)
            launch(kernel(source), y + 32, block=1)
            assert download(y + 32, 8, np.int32).tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
            assert control.counters().stores_32 == 1
            with caught(MISALIGNED_ADDRESS, "misaligned"):
                launch(kernel(source), y + 16, block=1)
                cu.cuStreamSynchronize(0)
        """,
        arch="sm_120",
    )
    assert done.returncode == 0, done.stderr


def test_syncwarp_joins_lanes_on_different_paths():
    body = """put(s, T);
        if (T & 1) { asm volatile("bar.warp.sync -1; // odd" ::: "memory"); y[T] = s[T - 1]; }
        else { asm volatile("bar.warp.sync -1; // even" ::: "memory"); y[T] = get(s, T + 1); }"""
    assert np.array_equal(run_body(body, 0), np.arange(64) ^ 1)


def test_report_names_kernel_thread_and_instruction():
    with caught(*OUT_OF_BOUNDS):
        run_body("y[T + bug] = 1;", 1)
    report = control.last_report()
    assert "4 bytes at offset 256 of an allocation of 256" in report
    assert "in kernel k, block (0,0,0), thread (63,0,0)" in report
    assert re.search(r"PTX line \d+: st\.global", report)


def test_a_fault_shows_late_and_stays():
    h.launch(h.kernel("KERNEL k(int *y) { *y = 1; }"), 0)
    h.allocate(8)
    with pytest.raises(h.CudaError, match="700"):
        cu.cuStreamSynchronize(0)
    with caught(h.ILLEGAL_ADDRESS, "not a device address"):
        h.allocate(8)


def test_shared_memory_of_an_earlier_block_counts_as_unwritten():
    source = """KERNEL k(int *y) {
        __shared__ int s[32];
        if (atomicAdd(y + 32 + T, 1) == 0) s[T] = T;
        __syncthreads();
        y[T] = s[31 - T];
    }"""
    assert h.run(source, np.zeros(64, np.int32))[0] == 31
    with caught(h.LAUNCH_FAILED, "uninitialised shared"):
        h.run(source, np.zeros(64, np.int32), grid=2)


def test_padding_may_be_read():
    source = """struct __align__(16) Padded { double a; char b; };
        KERNEL k(double *y, Padded p) {
            __shared__ Padded s[32];
            s[T].a = p.a, s[T].b = T;
            __syncthreads();
            const int4 whole = *(int4 *)&s[31 - T];
            y[T] = __hiloint2double(whole.y, whole.x) + (char)whole.z;
        }"""
    padded = np.array((0.5, 1), {"names": ["a", "b"], "formats": ["f8", "i1"], "itemsize": 16})[()]
    assert np.array_equal(h.run(source, np.zeros(32), padded), 31.5 - np.arange(32))


@pytest.mark.parametrize(
    ("statement", "option", "cause"),
    [
        ("*y = __expf(*y);", "--fmad=false", ".approx"),
        ("*y = y[1] + y[2];", "--ftz=true", ".ftz"),
        ("*y = y[1] / y[2];", "--prec-div=false", ".full"),
        ("*y = y[1] * y[2];", "--fmad=true", "--fmad=false"),
        ('asm volatile("pmevent 1;");', "--fmad=false", "unknown instruction"),
        (
            'asm("dp4a.u32.u32 %0, 1, 2, %1;" : "=r"(*(int *)y) : "r"(T));',
            "--fmad=false",
            "unknown instruction",
        ),
        ("*y = clock64();", "--fmad=false", "unknown register"),
        ('printf("%f", *y);', "--fmad=false", "external function vprintf"),
    ],
)
def test_rejected_code(statement, option, cause):
    cubin = h.compile_cubin(f"KERNEL k(float *y) {{ {statement} }}", h.architecture(), ("-lineinfo", option))
    with caught(h.INVALID_PTX, cause):
        h.result_of(cu.cuModuleLoadData, cubin)
    assert "in k, PTX line" in control.last_report()


def test_a_block_that_waits_for_another_times_out():
    done = h.in_new_process(
        """
        source = "KERNEL k(volatile int *y) { atomicAdd((int *)y, 1); while (*y < gridDim.x); }"
        with context():
            run(source, np.zeros(1, np.int32), block=1)
            with caught(702, "does not finish"):
                run(source, np.zeros(1, np.int32), block=1, grid=2)
        """,
        watchdog="1M",
    )
    assert done.returncode == 0, done.stderr
