"""Markdown tables, and figures as their cells."""

from itertools import chain

import numpy as np


def print_table(header, rows, text=1):
    """Each row as soon as it comes. The first `text` columns are set left, and the rest right."""
    for cells in chain([header, ["---"] * text + ["--:"] * (len(header) - text)], rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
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
