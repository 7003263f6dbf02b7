"""Writes a new file or folder completely or not at all, and never over an existing one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tuyere_models.core.errors import InputError


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Gives a temporary path to write to. It becomes `path` if the block ends without an error."""
    path = path.resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is there already: move it away, or choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    # An existing folder is filled, not replaced: it may be a mount point or a working directory.
    near = path if path.is_dir() else path.parent
    with tempfile.TemporaryDirectory(prefix=".tuyere-", dir=near) as folder:
        draft = Path(folder) / path.name
        yield draft
        if path.is_dir() and draft.is_dir():
            for file in draft.iterdir():
                file.rename(path / file.name)
        else:
            draft.rename(path)
