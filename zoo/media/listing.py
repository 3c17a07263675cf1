"""The files of a folder that hold pictures or video."""

import os
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path

# Folders of previews and leftovers that systems make, and do not hide with a dot.
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
ORIGINALS_FOLDER = "zoo_originals"  # where --in-place keeps what it replaces


def walk(
    folder: Path,
    suffixes: Collection[str] | None,
    skip: Collection[Path] = (),
    unreadable: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """Files at any depth, in name order, past hidden ones and the folders in `skip`. None stands for any suffix.

    Each folder is listed once, by its own name rather than a link's. One that cannot be listed raises, unless
    `unreadable` takes the error.
    """
    root = Path(os.path.realpath(folder))
    seen = {Path(os.path.realpath(path)) for path in (*skip, *root.parents)} - {root}
    pending, files = deque([folder]), []
    while pending:
        current = pending.popleft()
        if (real := Path(os.path.realpath(current))) in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except OSError as error:
            if unreadable is None:
                raise
            unreadable(error)
            continue
        for entry in entries:
            path = current / entry.name
            if entry.name.startswith(".") or entry.name in (*SYSTEM_FOLDERS, ORIGINALS_FOLDER):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.appendleft(path)
            elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112  (it never raises)
                pending.append(path)
            elif suffixes is None or path.suffix.lower() in suffixes:
                files.append(path)
    return sorted(files, key=lambda path: (path.parent.parts, path.name))
