"""Rice-compressed tiles, as in section 10 of the FITS Standard 4.0."""
