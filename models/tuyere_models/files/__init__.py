"""The one reader of plant files, for import, HTTP and training.

bytes -> sheets (rows of cells) -> tables (a header, times, chunks of columns) -> samples or heats
"""
