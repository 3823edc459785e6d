"""Measure the simulator: cd tests && gpusim/run python -m gpusim.benchmark"""

import time
from collections.abc import Callable

import numpy as np

from gpusim import control
from gpusim import harness as h

SOURCE = """
#define EACH(i, n) for (long long i = blockIdx.x * 256LL + T; i < n; i += gridDim.x * 256LL)

KERNEL add(float *y, const float *x, long long n) { EACH(i, n) y[i] = x[i] + y[i]; }

KERNEL add_vectors(float4 *y, const float4 *x, long long n) {
    EACH(i, n / 4) {
        const float4 a = x[i], b = y[i];
        y[i] = make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
    }
}

KERNEL transpose(float *y, const float *x, long long n) { EACH(i, n) y[i] = x[i % 2048 * 2048 + i / 2048]; }

__device__ __noinline__ double series(double x) {
    double sum = 1;
    for (int k = 20; k > 0; k--) sum = fma(sum, x, 1.0 / k);
    return sum;
}
KERNEL polynomial(float *y, const float *x, long long n) { EACH(i, n) y[i] = series(x[i]); }

KERNEL histogram(int *y, const int *x, long long n) {
    __shared__ int counts[256];
    counts[T] = 0;
    __syncthreads();
    EACH(i, n) atomicAdd(counts + (x[i] & 255), 1);
    __syncthreads();
    atomicAdd(y + T, counts[T]);
}

KERNEL reverse_tiles(float *y, const float *x, long long n) {
    __shared__ float tile[256];
    EACH(i, n) {
        tile[T] = x[i];
        __syncthreads();
        y[i] = tile[255 - T];
        __syncthreads();
    }
}
"""


def best_time(action: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        action()
        control.settle()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    n = 1 << 22
    x, y = (h.upload(np.random.default_rng(seed).random(n, np.float32)) for seed in range(2))
    for name in ("add", "add_vectors", "transpose", "polynomial", "histogram", "reverse_tiles"):
        function = h.kernel(SOURCE, name)
        seconds = best_time(lambda f=function: h.launch(f, y, x, n, grid=32, block=256))
        print(f"{name:14} {n / seconds / 1e6:6.0f} million elements/s")

    for _ in range(1000):
        h.launch(h.kernel(SOURCE, "add"), y, x, 10, block=256)
    start = time.perf_counter()
    control.settle()
    print(f"small launch   {1e3 * (time.perf_counter() - start):6.1f} us")

    cubin = h.compile_cubin(SOURCE, h.architecture())
    print(f"module load    {1e6 * best_time(lambda: h.result_of(h.cu.cuModuleLoadData, cubin)):6.0f} us")


if __name__ == "__main__":
    with h.context():
        main()
