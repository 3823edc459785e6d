"""What became of each frame of a stack."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class FrameReport:
    """One entry of a stack's `frames`. What the call had no need to measure is None.

    Attributes
    ----------
    path : str
        The file, as errors name it.
    stars : int
        About how many stars it shows.
    fwhm : float
        Their median width, in its own pixels.
    offset : (float, float)
        The (y, x) of the first frame's centre in this frame, less that in the first.
    rotation : float
        The angle in degrees by which its stars are turned from the first frame's, from x towards y.
    sky, noise : float
        The level and the standard deviation of its sky, after calibration and before scaling.
    scale : float
        What it was multiplied by.
    weight : float
        Its share of the weight.
    rejected : float
        The share of its pixels in the stack that were rejected as outliers.
    skipped : str
        Why it could not be aligned, or None if it is in the stack.

    Examples
    --------
    >>> from astropy.io import fits
    >>> frames = [fits.PrimaryHDU(np.full((4, 4), level)) for level in (10.0, 12.0)]
    >>> [frame.sky for frame in ib.fits.combine(frames, offsets="sky").frames]
    [10.0, 12.0]
    """

    path: str
    stars: int | None = None
    fwhm: float | None = None
    offset: tuple[float, float] | None = None
    rotation: float | None = None
    sky: float | None = None
    noise: float | None = None
    scale: float | None = None
    weight: float | None = None
    rejected: float | None = None
    skipped: str | None = None
