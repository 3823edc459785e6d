"""Labelling the regions of an image, and measuring them."""
