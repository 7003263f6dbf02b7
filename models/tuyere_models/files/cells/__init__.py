"""Reads cells as numbers and times, with no knowledge of the table around them."""
