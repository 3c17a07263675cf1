"""Writing files so that a kill, a full disk or a second writer leaves no half file."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import IO

from zoo.errors import ZooError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden neighbour of `path` to write, which takes its place once it is whole."""
    with drafting(path) as draft:
        yield draft
        flush(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


@contextmanager
def drafting(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a new, empty, hidden neighbour of `path`, and remove it afterwards unless it has been moved."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{_digest(path)}.{os.urandom(4).hex()}.part")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            lock(file)  # which tells `remove_drafts` that its writer lives
            if sys.platform == "win32":
                file.close()  # an open file cannot be renamed there
            yield draft
    finally:
        draft.unlink(missing_ok=True)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def lock(file: IO[bytes], wait: bool = True) -> bool:
    """Hold an open file against other holders until it is closed, where the system can. False if another has it."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:  # some network file systems have no locks
            return not isinstance(error, BlockingIOError)
    return True


def remove_drafts(paths: Iterable[Path]) -> None:
    """Remove what killed writers of `paths` left behind. A draft that is being written stays."""
    digests = {(path.parent, _digest(path)) for path in paths}
    for folder in {folder for folder, _ in digests}:
        for draft in folder.glob(".*.part"):
            if (folder, draft.name.split(".")[1]) in digests:
                with suppress(OSError):
                    with draft.open("rb") as file:
                        abandoned = lock(file, wait=False)
                    if abandoned:
                        draft.unlink()


def _digest(path: Path) -> str:
    # Not the name itself, which may already be as long as the file system allows.
    return sha256(os.fsencode(path.name)).hexdigest()[:16]


def write_atomic(path: Path, content: bytes | str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def copy_attributes(original: os.stat_result, path: Path) -> None:
    """Give a file the group, permissions and times of another, as far as its file system holds them."""
    mode = original.st_mode & 0o777
    if sys.platform != "win32":
        try:
            os.chown(path, -1, original.st_gid)
        except OSError:
            mode &= 0o707 | (mode & 0o7) << 3  # a different group gets no more than anyone did
    with suppress(OSError):
        os.utime(path, ns=(original.st_atime_ns, original.st_mtime_ns))
    with suppress(OSError):
        path.chmod(mode)


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Stop before work whose result would replace a file, or land among the files of a folder."""
    if not overwrite and path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise ZooError(f"{path} already exists; choose another name or pass --overwrite")
