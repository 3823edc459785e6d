"""Users' text on a terminal."""


def printable(text: str) -> str:
    """With escapes for line breaks, terminal controls and the bytes of a name that are no UTF-8."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
