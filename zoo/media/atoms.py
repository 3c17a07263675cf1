"""The boxes, or atoms, of ISO 14496-12, of which HEIC, AVIF, CR3 and MP4 files are made."""

from collections.abc import Iterator
from typing import NamedTuple


class Atom(NamedTuple):
    name: bytes
    at: int
    start: int  # of its content
    end: int


def atoms(content: bytes, at: int = 0, end: int | None = None) -> Iterator[Atom]:
    """Those that follow each other from `at`, as far as they are whole."""
    end = len(content) if end is None else end
    while at + 8 <= end:
        size, start = int.from_bytes(content[at : at + 4]) or end - at, at + 8
        if size == 1:
            size, start = int.from_bytes(content[start : start + 8]), start + 8
        if not start <= at + size <= end:
            return
        yield Atom(content[at + 4 : at + 8], at, start, at + size)
        at += size


def atom(name: bytes, *parts: bytes) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), name, *parts])
