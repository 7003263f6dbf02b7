"""Figures as cells of a Markdown table."""

import numpy as np


def print_table(header, rows):
    for cells in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(map(str, cells))} |")
    print()


def ms(seconds):
    return f"{1000 * seconds:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


def times(ratio):
    return f"{ratio:,.{2 if ratio < 10 else 0}f}×"


def spread(values, digits=0):
    """The median, with the least and the most."""
    median, least, most = (f"{each(values):,.{digits}f}" for each in (np.median, min, max))
    return f"{median} ({least}–{most})"


def p99(values):
    return np.percentile(values, 99)
