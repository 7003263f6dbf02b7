"""A program that prints a Parquet file as CSV, perhaps with limits on its memory and time.

A small file can need any amount of memory, and a damaged one makes the library panic. The program
imports nothing of Tuyere, so it starts fast.
"""

import sys

from arro3.core import Array, DataType
from arro3.io import read_parquet, write_csv


def main() -> None:
    path, *limits = sys.argv[1:]
    if limits and sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for kind, limit in zip((resource.RLIMIT_DATA, resource.RLIMIT_CPU), limits, strict=True):
            resource.setrlimit(kind, (int(limit), int(limit)))
    for number, batch in enumerate(read_parquet(path)):
        for column, name in enumerate(batch.column_names):
            if DataType.is_nested(batch.column(column).type):  # as text, the reader reports it
                words = Array(["nested"] * batch.num_rows, DataType.string())
                batch = batch.set_column(column, name, words)
        write_csv(batch, sys.stdout.buffer, header=not number)


if __name__ == "__main__":
    main()
