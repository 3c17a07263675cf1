"""The files of a folder that hold pictures or video."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

# Folders of previews and leftovers that systems make, and do not hide with a dot.
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def walk(folder: Path, suffixes: Collection[str], skip: Collection[Path] = ()) -> Iterator[Path]:
    """Files at any depth, in name order, past hidden ones and the folders in `skip`."""
    pending = [(folder, frozenset(each.resolve() for each in skip))]
    while pending:
        current, barred = pending.pop()
        barred |= {current.resolve()}  # a link back up would never end
        folders = []
        for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
            path = Path(entry.path)
            if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
                continue
            if entry.is_dir():
                if path.resolve() not in barred:
                    folders.append((path, barred))
            elif path.suffix.lower() in suffixes:
                yield path
        pending += reversed(folders)
