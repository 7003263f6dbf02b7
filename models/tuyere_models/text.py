"""Names as users type them."""

import unicodedata


def fold(name: str) -> str:
    """The form in which tags and column names are compared and stored."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())
