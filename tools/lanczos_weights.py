"""Prints the terms of ib_lanczos3_weights, in csrc/math/image/resampling/weights_template.h."""

import numpy as np
from numpy.polynomial import polynomial

DEGREE, NODES = 9, 400

if __name__ == "__main__":
    t = (1 + np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES)) / 2
    x, bump = t - np.arange(-2, 4)[:, None], t * (1 - t)
    weights = np.sinc(x) * np.sinc(x / 3)
    weights /= weights.sum(0)
    weights[2] -= 1 - t
    for tap in weights[:3]:
        terms = polynomial.polyfit(t - 0.5, tap / bump, DEGREE, w=bump)
        error = abs(polynomial.polyval(t - 0.5, terms) * bump - tap).max()
        print("{" + ", ".join(f"{np.float32(term)!s}f" for term in terms) + f"}}, /* within {error:.0e} */")
