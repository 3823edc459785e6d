"""Resamples an image from one WCS onto another."""
