"""Checks and conversions of arguments, with errors that name the function and say what to do."""
