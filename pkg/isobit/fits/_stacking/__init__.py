"""The parts of `combine`: calibration, a survey of the frames, and the passes that combine them."""
