"""A stand-in CUDA driver and cuFFT that run kernels without a GPU; see docs/internals/simulator.md."""
