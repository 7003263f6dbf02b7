"""Finds whole lines in a text file's bytes, whose encoding only the reader decides."""

from typing import NamedTuple

_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_HEAD_BYTES, _MIN_HEAD_LINES = 32_000, 12


def is_packed(top: bytes) -> bool:
    """Whether the file is a workbook, an archive or Parquet, which can only be read whole."""
    return top.startswith(_PACKED) or top[257:262] == b"ustar"


class Lines(NamedTuple):
    """Offsets are from the start of a line."""

    newline: bytes

    @classmethod
    def of(cls, top: bytes) -> "Lines":
        """In UTF-16 every second byte of a digit is 0. A copy that is under way may end in 0s."""
        even, odd = (top.rstrip(b"\0")[side::2].count(0) for side in (0, 1))
        if abs(even - odd) <= len(top) / 10:
            return cls(b"\n")
        return cls(b"\0\n" if even > odd else b"\n\0")

    def first_end(self, text: bytes, start: int = 0) -> int:
        """Of the first whole line, or 0."""
        found = text.find(self.newline, start)
        while found > 0 and found % len(self.newline):  # the halves of two other characters
            found = text.find(self.newline, found + 1)
        return 0 if found < 0 else found + len(self.newline)

    def last_end(self, text: bytes) -> int:
        """Of the last whole line, or 0."""
        found = text.rfind(self.newline)
        while found > 0 and found % len(self.newline):
            found = text.rfind(self.newline, 0, found + 1)
        return 0 if found < 0 else found + len(self.newline)

    def end_of(self, count: int, text: bytes) -> int:
        """Of the first `count` lines, or of all whole ones if they are fewer."""
        end = 0
        for _ in range(count):
            end = self.first_end(text, end) or end
        return end

    def head(self, text: bytes) -> bytes:
        """The first lines, which hold the header and a few rows."""
        return text[: max(self.end_of(_MIN_HEAD_LINES, text), self.last_end(text[:_HEAD_BYTES]))]

    def ends_whole(self, text: bytes) -> bool:
        """Whether a last line without its line end has as many cells as the one before."""
        end = self.last_end(text)
        last, before = text[end:], text[self.last_end(text[: max(end - 1, 0)]) : end]
        separator = max((b"\t", b";", b"|", b","), key=lambda each: each in before)
        return last.count(separator) >= before.count(separator) and not last.endswith(b"\0\0")
