"""Interpolation: `map_coordinates`, `affine_transform`, `rotate`, `zoom` and the spline filters."""
