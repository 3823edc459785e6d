"""`python -m isobit stack`: from raw frames to a stack, its preview and a catalogue."""
