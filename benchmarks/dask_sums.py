"""Times `isobit.dask`'s exact reductions beside Dask's own, on NumPy's chunks, with one task at a time."""

import timeit

import dask
import dask.array as da
import isobit as ib
import numpy as np


def milliseconds(lazy: da.Array) -> float:
    return 1000 * min(timeit.repeat(lambda: (lazy.compute(), ib.synchronize()), number=1, repeat=3))


def main() -> None:
    print(f"on {ib.default_device()}\n| Call | Chunks | `ib.dask` | Dask with NumPy |\n|---|---|---|---|")
    host = np.random.default_rng(0).normal(1000, 30, (64, 1024, 1024)).astype(np.float32)
    x = ib.asarray(host)
    for name in ("sum", "std"):
        for frames, axis in ((16, None), (16, 0), (1, 0)):
            ours, theirs = (da.from_array(a, (frames, -1, -1), name=False).persist() for a in (x, host))
            times = [
                milliseconds(getattr(ib.dask, name)(ours, axis)),
                milliseconds(getattr(da, name)(theirs, axis)),
            ]
            print(
                f"| `{name}(axis={axis})` | {len(host) // frames} | {times[0]:.0f} ms | {times[1]:.0f} ms |"
            )


if __name__ == "__main__":
    with dask.config.set(scheduler="synchronous"):
        main()
