"""Filters: each result comes from a window around its pixel."""
