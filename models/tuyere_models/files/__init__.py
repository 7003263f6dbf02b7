"""Reads a plant's CSV, Excel and Parquet files, in the same way for import, HTTP and training.

archives -> files -> sheets (rows of cells) -> tables (a header, times, chunks) -> batches

`cells` reads what one cell or column says, and `timing` gives each row its time.
"""
