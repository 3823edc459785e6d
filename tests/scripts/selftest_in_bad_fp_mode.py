"""`python -m isobit selftest`, with subnormals flushed and rounding upwards. It takes the same options."""

import sys

import fp_mode
from isobit.__main__ import main

if __name__ == "__main__":
    sys.argv.insert(1, "selftest")
    with fp_mode.flushing_and_rounding_up():
        main()
