"""The factorizations behind the public functions. They take flat stacks, in double precision."""
