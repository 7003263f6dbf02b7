"""Makes names comparable, whatever their letter case and spaces."""

import unicodedata


def fold(name: str) -> str:
    """The form in which tags and columns are compared and stored: Top Pressure is top_pressure."""
    return "_".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())
