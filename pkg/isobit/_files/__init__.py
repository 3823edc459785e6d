"""Files in NumPy's formats, and writing any file atomically."""
