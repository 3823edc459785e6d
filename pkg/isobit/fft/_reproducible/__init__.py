"""isobit's own FFT, which has the same bits everywhere. csrc/math/fft/passes.h describes its passes."""
