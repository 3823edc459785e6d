"""Finds the transform between two frames from their stars.

The pixels stay on the device, and the short lists of stars are matched on the host. A list of points has the
shape (2, n), with the rows y and x. For the same bits on every machine, the host uses only IEEE's basic
operations, stable sorts and sums in order: no BLAS, no libm (nor `**`) and no complex numbers.
"""
