"""Large matrix products. BLAS proposes each entry, an error bound proves it, and the rest are summed exactly.

A correctly rounded result is unique, so no bit depends on which BLAS ran, or on any choice that is made here.
"""
