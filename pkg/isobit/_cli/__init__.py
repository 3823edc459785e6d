"""The commands of `python -m isobit`."""
