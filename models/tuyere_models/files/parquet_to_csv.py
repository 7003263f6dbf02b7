"""A program that prints a Parquet file as CSV, perhaps with limits on its memory and time.

A small file can need any amount of memory, and a damaged one makes the library panic. The program
imports nothing of Tuyere, so it starts fast.
"""

import sys

from arro3.io import read_parquet, write_csv


def main() -> None:
    path, *limits = sys.argv[1:]
    if limits and sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for kind, limit in zip((resource.RLIMIT_DATA, resource.RLIMIT_CPU), limits, strict=True):
            resource.setrlimit(kind, (int(limit), int(limit)))
    write_csv(read_parquet(path), sys.stdout.buffer)


if __name__ == "__main__":
    main()
