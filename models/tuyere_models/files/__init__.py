"""Reads a plant's CSV and Excel files, in the same way for import, HTTP and training.

bytes -> sheets (rows of cells) -> tables (a header, times, chunks of columns) -> batches
"""
