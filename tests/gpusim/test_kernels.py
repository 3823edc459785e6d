"""Whole kernels, as each architecture's compiler writes them, against NumPy and Python."""

from pathlib import Path

import numpy as np
import pytest

from gpusim import control
from gpusim.harness import architecture, download, in_new_process, kernel, launch, run, upload

SOURCE = r"""
#include <curand_philox4x32_x.h>

struct Parameters { const float *x; float *y; long long n; char scale; int table[40]; };

KERNEL grid_stride(const __grid_constant__ Parameters p) {
    for (long long i = blockIdx.x * 256LL + T; i < p.n; i += gridDim.x * 256LL)
        p.y[i] = __ldg(p.x + i) * p.scale + p.table[i % 40];
}

KERNEL vectors(uint4 *y, const short4 *x, const char2 *z) {
    const short4 a = x[T];
    const char2 b = z[T];
    y[T] = make_uint4(a.w, a.x + b.y, a.y + b.x, a.z);
}

KERNEL block_sum(unsigned long long *total, const int *x, long long n) {
    __shared__ long long partial[8];
    long long sum = 0;
    for (long long i = blockIdx.x * 256LL + T; i < n; i += gridDim.x * 256LL) sum += x[i];
    for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
    if (T % 32 == 0) partial[T / 32] = sum;
    __syncthreads();
    if (T < 8) atomicAdd(total, partial[T]);
}

KERNEL bitonic(int *x) {
    extern __shared__ int keys[];
    keys[T] = x[T];
    __syncthreads();
    for (unsigned k = 2; k <= blockDim.x; k *= 2)
        for (unsigned j = k / 2; j; j /= 2) {
            const unsigned other = T ^ j;
            if (other > T && (keys[T] > keys[other]) == !(T & k)) {
                const int kept = keys[T];
                keys[T] = keys[other];
                keys[other] = kept;
            }
            __syncthreads();
        }
    x[T] = keys[T];
}

struct Walk { long long value; int steps; char odd; };
__device__ __noinline__ Walk step(Walk w);
__device__ __noinline__ Walk walk(Walk w) {
    while (w.value != 1) w = step(w);
    return w;
}
__device__ __noinline__ Walk step(Walk w) {
    if (w.value & 1) return {3 * w.value + 1, w.steps + 1, (char)(w.odd + 1)};
    return {w.value / 2, w.steps + 1, w.odd};
}
KERNEL collatz(int *y) {
    const Walk w = walk({T + 1, 0, 0});
    y[T] = w.steps * 256 + w.odd;
}

__device__ const double weights[3] = {1.5, -2.5, 3e100};
__constant__ short offsets[4] = {-1, 2, -3, 4};
__device__ const char *const names[2] = {"ab", "cd"};
__device__ __noinline__ int read_any(const int *p, int i) { return p[i]; }
KERNEL spaces(double *y, const int *global) {
    __shared__ int shared[32];
    int local[8];
    for (int i = 0; i < 8; i++) local[i] = i * T;
    shared[T] = 100 + T;
    __syncwarp();
    const int *chosen = T % 3 == 0 ? global : T % 3 == 1 ? shared : local;
    y[T] = read_any(chosen, T % 8) + weights[T % 3] + offsets[T % 4] + names[T % 2][1];
}

KERNEL cases(int *y) {
    int v = y[T];
    switch (T % 12) {
    case 0: v += 7; break;
    case 1: v *= v; break;
    case 2: v = 1000 / v; break;
    case 3: v <<= 3;
    case 4: v ^= 5; break;
    case 5: return;
    case 6: v = 1000 % v; break;
    case 7: v = __popc(v); break;
    case 8: v = -v; break;
    default: v = 0;
    }
    y[T] = v;
}

KERNEL branch_table(int *y) {
    asm("{ table: .branchtargets a, b, c;\n brx.idx %1, table;\n"
        "a: mov.u32 %0, 10; bra done;\n b: mov.u32 %0, 20; bra done;\n c: mov.u32 %0, 30;\n done: }"
        : "=r"(y[T]) : "r"(T % 3));
}

KERNEL philox(uint4 *y) { y[T] = curand_Philox4x32_10(make_uint4(T, 0, 0, 0), make_uint2(1234, 0)); }

KERNEL wide(unsigned __int128 *y, const unsigned long long *x) {
    y[T] = (unsigned __int128)x[T] * x[T ^ 1] + (y[T] << 4 * T) - (y[T] >> 3 * T);
}

KERNEL indices(int *y) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + T;
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    y[block * blockDim.x * blockDim.y * blockDim.z + thread] = 1000 * block + lane;
}

KERNEL votes(int *y) {
    int *mine = y + 6 * T;
    mine[0] = __syncthreads_count(T % 3 == 0);
    mine[1] = __syncthreads_or(T == 70) + 2 * __syncthreads_and(T != 70) + 4 * __syncthreads_and(T < 80);
    const unsigned members = T < 64 ? ~0u : 0xffffu;
    mine[2] = __ballot_sync(members, T % 5 == 0);
    mine[3] = __match_any_sync(members, (long long)(T % 4) << 40);
    mine[4] = __any_sync(members, T == 40) + 2 * __all_sync(members, T > 5) + 4 * __uni_sync(members, T > 40);
    int same;
    mine[5] = __match_all_sync(members, T / 48, &same) + same;
}

KERNEL shuffles(int *y) {
    int *mine = y + 5 * T;
    mine[0] = __shfl_up_sync(~0u, T, 3, 8);
    mine[1] = __shfl_down_sync(~0u, T, 3, 16);
    mine[2] = __shfl_xor_sync(~0u, T, 5);
    mine[3] = __shfl_sync(~0u, T, 3 * T, 4);
    mine[4] = __shfl_sync(T < 16 ? 0xffffu : 0xffff0000u, T, T < 16 ? 2 : 20);
}

KERNEL warp_totals(int *y) {
    const int v = y[T];
#if __CUDA_ARCH__ >= 800
    const int totals[] = {__reduce_add_sync(~0u, v), __reduce_min_sync(~0u, v),
                          (int)__reduce_max_sync(~0u, (unsigned)v), (int)__reduce_xor_sync(~0u, v)};
    y[T] = totals[T % 4];
#endif
}

KERNEL atomics(long long *y, const int *x) {
    __shared__ int s[8];
    if (T < 8) s[T] = T == 2 ? -1 : 0;
    __syncthreads();
    const int v = x[T];
    atomicAdd(s, v), atomicMin(s + 1, v), atomicAnd(s + 2, v | 0xf0), atomicOr(s + 3, v & 0xff0);
    atomicMax((unsigned *)s + 4, v), atomicXor(s + 5, v), atomicInc((unsigned *)s + 6, 9);
    for (int seen = 0, old; (old = atomicCAS(s + 7, seen, seen + 2)) != seen;) seen = old;
    atomicMax(y + 8, v * (1LL << 20)), atomicAdd((double *)y + 9, 0.5);
    atomicAdd((unsigned long long *)y + 10, atomicExch((unsigned long long *)y + 11, T + 1));
    __syncthreads();
    if (T < 8) y[T] = s[T];
}

KERNEL scatter(unsigned long long *y, const int *index, const long long *x) {
    unsigned long long *wide = y + 9 * index[T];
    unsigned *narrow = (unsigned *)(wide + 6);
    const long long v = x[T];
    atomicAdd(wide, v), atomicMin(wide + 1, v), atomicMax(wide + 2, v), atomicOr(wide + 3, v);
    atomicMin((long long *)wide + 4, v);
    for (unsigned long long seen = 0, old; (old = atomicCAS(wide + 5, seen, seen ^ v)) != seen;) seen = old;
    atomicAdd(narrow, v), atomicMin(narrow + 1, v), atomicMax(narrow + 2, v), atomicOr(narrow + 3, v);
    atomicMin((int *)narrow + 4, v);
    for (unsigned seen = 0, old; (old = atomicCAS(narrow + 5, seen, seen ^ v)) != seen;) seen = old;
}

KERNEL scan(double *x) {
    __shared__ double totals[8];
    double v = x[T];
    for (int d = 1; d < 32; d *= 2) {
        const double before = __shfl_up_sync(~0u, v, d);
        if (T % 32 >= d) v += before;
    }
    if (T % 32 == 31) totals[T / 32] = v;
    __syncthreads();
    for (int warp = 0; warp < T / 32; warp++) v += totals[warp];
    x[T] = v;
}

KERNEL transpose(short *y, const short *x, long long rows, long long columns) {
    __shared__ short tile[32][33];
    const long long top = blockIdx.y * 32LL, left = blockIdx.x * 32LL;
    for (int r = threadIdx.y; r < 32; r += blockDim.y)
        if (top + r < rows && left + T < columns) tile[r][T] = x[(top + r) * columns + left + T];
    __syncthreads();
    for (int c = threadIdx.y; c < 32; c += blockDim.y)
        if (top + T < rows && left + c < columns) y[(left + c) * rows + top + T] = tile[T][c];
}

KERNEL lane_sort(float *x, int n) {
    float lane[64];
    for (int i = 0, j; i < n; i++) {
        const float v = x[i * blockDim.x + T];
        for (j = i; j > 0 && lane[j - 1] > v; j--) lane[j] = lane[j - 1];
        lane[j] = v;
    }
    for (int i = 0; i < n; i++) x[i * blockDim.x + T] = lane[i];
}

__device__ inline double look_up(unsigned i) {
    static const double inside[2][2] = {{0.1, -0.0}, {1e-310, 1e300}};
    const float automatic[4] = {1.5f, 2.5f, -3.5f, 4.5f};
    return inside[i / 2 % 2][i % 2] * automatic[i / 4 % 4];
}
static const __device__ struct { unsigned long long bits; signed char shift; } mixed[2] = {{~0ULL, 60}, {8}};
KERNEL tables(double *y) { y[T] = look_up(T) * (mixed[T / 16].bits >> mixed[T / 16].shift); }

KERNEL arrival_order(int *y) {
    if (T == 0) y[1 + atomicAdd(y, 1)] = blockIdx.x;
}
"""

rng = np.random.default_rng(0)


@pytest.mark.parametrize("n", [1, 255, 257, 10_000])
def test_grid_stride_loop_over_a_parameter_struct(n):
    x = rng.standard_normal(n).astype(np.float32)
    table = np.arange(40) ** 2
    fields = [("x", "u8"), ("y", "u8"), ("n", "i8"), ("scale", "i1"), ("table", "i4", 40)]
    y = upload(np.zeros(n, np.float32))
    parameters = np.array((upload(x), y, n, 3, table), np.dtype(fields, align=True))
    launch(kernel(SOURCE, "grid_stride"), parameters, grid=3, block=256)
    expected = x * np.float32(3) + table[np.arange(n) % 40].astype(np.float32)
    assert np.array_equal(download(y, n, np.float32), expected)


def test_vector_accesses_are_right_and_counted():
    x, z = rng.integers(-999, 999, (32, 4), np.int16), rng.integers(-99, 99, (32, 2), np.int8)
    with control.counting() as used:
        y = run(SOURCE, np.zeros((32, 4), np.int32), x, z, name="vectors")
    assert np.array_equal(y.T, [x[:, 3], x[:, 0] + z[:, 1], x[:, 1] + z[:, 0], x[:, 2]])
    assert (used.loads_8, used.loads_2, used.stores_16, used.stores_4) == (32, 32, 32, 0)
    assert (used.bytes_loaded, used.bytes_stored, used.launches) == (320, 512, 1)
    assert (used.bytes_to_device, used.bytes_to_host) == (832, 512)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8"])
@pytest.mark.parametrize("count", [1, 2, 4, 8])
def test_every_vector_shape_at_every_stride(dtype, count):
    size = np.dtype(dtype).itemsize
    source = f"""typedef unsigned {dict(u1="char", u2="short", u4="int", u8="long long")[dtype]} Element;
        struct __align__({count * size}) Vector {{ Element v[{count}]; }};
        KERNEL k(Vector *y, const Vector *x, int stride) {{
            const Vector a = x[T * stride];
            Vector b;
            for (int i = 0; i < {count}; i++) b.v[i] = a.v[{count - 1} - i] + i;
            y[T * stride] = b;
        }}"""
    for stride in (1, 2, 4, 8, 16):
        x = rng.integers(0, 256**size, (40 * stride, count), dtype)
        expected = np.zeros_like(x)
        expected[::stride] = x[::stride, ::-1] + np.arange(count, dtype=dtype)
        assert np.array_equal(run(source, np.zeros_like(x), x, np.int32(stride), block=40), expected)


def test_block_sum():
    x = rng.integers(-(2**31), 2**31, 100_001, np.int32)
    total = run(SOURCE, np.zeros(1, np.int64), x, x.size, name="block_sum", grid=7, block=256)
    assert total[0] == x.sum(dtype=np.int64)


def test_sort_in_dynamic_shared_memory():
    x = rng.integers(-999, 999, 256, np.int32)
    assert np.array_equal(run(SOURCE, x, name="bitonic", block=256, shared=1024), np.sort(x))


def test_divergent_calls_with_structs():
    def walk(value):
        steps = odd = 0
        while value != 1:
            steps, odd, value = steps + 1, odd + value % 2, 3 * value + 1 if value % 2 else value // 2
        return steps * 256 + odd

    y = run(SOURCE, np.zeros(100, np.int32), name="collatz", block=100)
    assert y.tolist() == [walk(value) for value in range(1, 101)]


def test_generic_pointers_and_module_tables():
    y = run(SOURCE, np.zeros(32), np.arange(8, dtype=np.int32) * 7, name="spaces")
    for t in range(32):
        read = [7 * (t % 8), 100 + t % 8, t % 8 * t][t % 3]
        assert y[t] == read + [1.5, -2.5, 3e100][t % 3] + [-1, 2, -3, 4][t % 4] + b"bd"[t % 2]


def test_switch():
    def case(t, v):
        return [v + 7, v * v, 1000 // v, v << 3 ^ 5, v ^ 5, v, 1000 % v, v.bit_count(), -v, 0, 0, 0][t % 12]

    y = run(SOURCE, np.arange(1, 65, dtype=np.int32), name="cases", block=64)
    assert y.tolist() == [case(t, t + 1) for t in range(64)]


def test_branch_table():
    y = run(SOURCE, np.zeros(32, np.int32), name="branch_table")
    assert np.array_equal(y, 10 + 10 * (np.arange(32) % 3))


def test_curand_philox():
    words = run(SOURCE, np.zeros(8, np.uint32), name="philox", block=2)
    expected = "2090b348 da7cf0ab 4401906f cbca470e 9eeede35 1cbe137c fa277093 147edd50"
    assert " ".join(f"{word:08x}" for word in words) == expected


def test_128_bit_integers():
    y, x = rng.integers(0, 2**64, (32, 2), np.uint64), rng.integers(0, 2**64, 32, np.uint64)
    for t, (low, high) in enumerate(run(SOURCE, y, x, name="wide").tolist()):
        old = int(y[t, 1]) << 64 | int(y[t, 0])
        assert high << 64 | low == (int(x[t]) * int(x[t ^ 1]) + (old << 4 * t) - (old >> 3 * t)) % 2**128


def test_three_dimensional_launch():
    y = run(SOURCE, np.zeros((12, 105), np.int32), name="indices", grid=(2, 3, 2), block=(5, 7, 3))
    assert np.array_equal(y, 1000 * np.arange(12)[:, None] + np.arange(105) % 32)


def test_votes_in_a_block_with_a_partial_warp():
    y = run(SOURCE, np.zeros((80, 6), np.uint32), name="votes", block=80)
    for t, row in enumerate(y.tolist()):
        warp = range(t // 32 * 32, min(t // 32 * 32 + 32, 80))
        ballot = sum(1 << u % 32 for u in warp if u % 5 == 0)
        peers = sum(1 << u % 32 for u in warp if u % 4 == t % 4)
        assert row == [27, 5, ballot, peers, [4, 3, 6][t // 32], [0, 0, 0x10000][t // 32]]


def test_shuffles():
    y = run(SOURCE, np.zeros((32, 5), np.int32), name="shuffles")
    for t, row in enumerate(y.tolist()):
        up, down = t - 3 if t % 8 >= 3 else t, t + 3 if t % 16 < 13 else t
        assert row == [up, down, t ^ 5, t // 4 * 4 + 3 * t % 4, 2 if t < 16 else 20]


def test_warp_reductions():
    if architecture() < 80:
        pytest.skip("redux needs sm_80")
    x = rng.integers(-999, 999, 32, np.int32)
    totals = [x.sum(), x.min(), x[x < 0].max(), np.bitwise_xor.reduce(x)]
    assert run(SOURCE, x, name="warp_totals").tolist() == totals * 8


def test_atomics():
    x = rng.integers(-999, 999, 64, np.int32)
    y = run(SOURCE, np.zeros(12, np.int64), x, name="atomics", block=64)
    bits = [np.bitwise_and.reduce(x | 0xF0), np.bitwise_or.reduce(x & 0xFF0)]
    assert y[:8].tolist() == [x.sum(), x.min(), *bits, x[x < 0].max(), np.bitwise_xor.reduce(x), 4, 128]
    assert (y[8], y[9:10].view(float)[0], y[10] + y[11]) == (int(x.max()) << 20, 32.0, 64 * 65 // 2)


def test_scatter_with_global_atomics():
    index, x = rng.integers(0, 20, 70, np.int32), rng.integers(-(2**63), 2**63, 70)
    y = rng.integers(0, 2**64, (20, 9), np.uint64)
    expected = y.copy()
    for u, s, part in [("u8", "i8", expected[:, :6]), ("u4", "i4", expected[:, 6:])]:
        merges = [np.add, np.minimum, np.maximum, np.bitwise_or, np.minimum, np.bitwise_xor]
        for column, (merge, dtype) in enumerate(zip(merges, [u, u, u, u, s, u], strict=True)):
            merge.at(part.view(dtype)[:, column], index, x.astype(dtype))
    assert np.array_equal(run(SOURCE, y, index, x, name="scatter", block=70), expected)


def test_scan():
    x = rng.integers(-(2**40), 2**40, 256).astype(float)
    assert np.array_equal(run(SOURCE, x, name="scan", block=256), x.cumsum())


def test_tiled_transpose():
    x = rng.integers(-999, 999, (45, 70), np.int16)
    y = run(
        SOURCE, np.zeros((70, 45), np.int16), x, *x.shape, name="transpose", grid=(3, 2, 1), block=(32, 8, 1)
    )
    assert np.array_equal(y, x.T)


def test_a_local_array_with_dynamic_indices():
    x = rng.standard_normal((37, 50), np.float32)
    assert np.array_equal(run(SOURCE, x, np.int32(37), name="lane_sort", block=50), np.sort(x, axis=0))


def test_static_tables():
    expected = np.multiply.outer([15, 8], np.outer([1.5, 2.5, -3.5, 4.5], [0.1, -0.0, 1e-310, 1e300]))
    assert run(SOURCE, np.zeros(32), name="tables").tobytes() == expected.tobytes()


def test_blocks_run_once_each_in_a_changing_order():
    orders = [run(SOURCE, np.zeros(1001, np.int32), name="arrival_order", grid=1000)[1:] for _ in range(2)]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(1000))
    assert not np.array_equal(*orders)


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_other_architectures(arch):
    files = [__file__, str(Path(__file__).with_name("test_expressions.py"))]
    arguments = [*files, "-q", "-p", "no:cacheprovider", "-k", "not other_architectures"]
    done = in_new_process(f"sys.exit(pytest.main({arguments!r}))", arch=arch)
    assert done.returncode == 0, done.stdout + done.stderr
