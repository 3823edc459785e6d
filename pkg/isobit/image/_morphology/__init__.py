"""Rank filters and morphology."""
