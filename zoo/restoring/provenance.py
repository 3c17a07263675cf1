"""Which files of a folder the zoo wrote, from what, and how.

Outputs stay as they are, since a fine photo's is a copy. A hidden ledger in each output folder has a line of hashes
for each, so it names no file or path, and a folder can be moved with it. An output that has been edited or renamed
no longer matches its line, and so counts as the user's own.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from zoo.files import lock

LEDGER = ".zoo-results"
DIGITS = 32
LINE = re.compile(rb"([0-9a-f]{32}) ([0-9a-f]{32}) ([0-9a-f]{32}) ([0-9a-f]{32}) ([a-z]+)\n")


class Origin(NamedTuple):
    source: str  # the hash of the input's content
    settings: str  # the hash of all else that shaped the output
    kind: str  # one word, such as the input's condition


SHEET = Origin("0" * DIGITS, "0" * DIGITS, "sheet")  # of --sheet, which has no one input


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]


def hash_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:DIGITS]


class Ledger:
    """Lines are only ever added, under a lock, so threads, ranks and separate runs can share a folder."""

    def __init__(self, folder: Path) -> None:
        # One for each user, since in a shared folder nobody may write to another's.
        self.path = folder / f"{LEDGER}-{0 if sys.platform == 'win32' else os.getuid()}"
        self._origins: dict[str, list[Origin]] = {}
        self._treated: dict[str, Origin] = {}
        self._offset, self._threads = 0, Lock()
        for other in folder.glob(f"{LEDGER}-*"):
            if other != self.path and other.is_file():
                with suppress(PermissionError):
                    self._take(other.read_bytes())

    def origins(self, name: str, content: str) -> list[Origin]:
        """Each way in which the zoo has written this very file; none if it is someone else's."""
        self._refresh()
        return self._origins.get(hash_text(content + name), [])

    def treatment(self, content: str) -> Origin | None:
        """How this content was made, under whatever name, unless it is a mere copy."""
        self._refresh()
        return self._treated.get(content)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other writers of the folder out, from a last look at an output until it has its name."""
        with open(self.path, "ab", opener=_open_no_link) as file:
            lock(file)
            yield

    def add(self, name: str, content: str, origin: Origin, durable: bool = False) -> None:
        """Call it before the output takes its name: a kill then leaves a spare line, and never an unknown output."""
        with open(self.path, "ab", opener=_open_no_link) as file:
            file.write(f"{hash_text(content + name)} {content} {' '.join(origin)}\n".encode())
            if durable:
                file.flush()
                os.fsync(file.fileno())

    def _refresh(self) -> None:
        with self._threads, suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(self._offset)
            lines = file.read()
            self._offset += lines.rfind(b"\n") + 1
            self._take(lines)

    def _take(self, lines: bytes) -> None:
        for fields in LINE.findall(lines):  # which passes over a line that a full disk cut short
            key, content, *rest = (field.decode() for field in fields)
            origin = Origin(*rest)
            self._origins.setdefault(key, []).append(origin)
            if content != origin.source:
                self._treated[content] = origin


def _open_no_link(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)
