"""Writing files so that a kill or a full disk leaves no half file."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from zoo.errors import ZooError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden neighbour of `path` to write, which takes its place once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{_digest(path)}.{os.getpid()}.part")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(paths: Iterable[Path]) -> None:
    """Remove what killed writers of `paths` left behind."""
    digests = {(path.parent, _digest(path)) for path in paths}
    for folder in {folder for folder, _ in digests}:
        for draft in folder.glob(".*.part"):
            if (folder, draft.name.split(".")[1]) in digests:
                draft.unlink(missing_ok=True)


def _digest(path: Path) -> str:
    # Not the name itself, which may already be as long as the file system allows.
    return sha256(os.fsencode(path.name)).hexdigest()[:16]


def write_atomic(path: Path, content: bytes | str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Stop before work whose result would replace a file, or land among the files of a folder."""
    if not overwrite and path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise ZooError(f"{path} already exists; choose another name or pass --overwrite")
