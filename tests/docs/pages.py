"""Reads the manual's Markdown pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def prose(page: Path) -> str:
    """A page's text without its code blocks."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def reference(name: str, heading: str | None = None) -> str:
    """A reference page, or its section under one second-level heading."""
    text = prose(ROOT / "docs" / "reference" / name)
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def first_column(text: str) -> list[str]:
    """Every code span in the first column of the text's tables."""
    cells = re.findall(r"(?m)^\|([^|]*)\|", text)
    return [span for cell in cells for span in re.findall(r"`([^`]+)`", cell)]
