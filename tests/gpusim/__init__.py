"""A stand-in CUDA driver and libraries that run kernels without a GPU; see docs/internals/simulator.md."""
