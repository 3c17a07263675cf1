"""Which file a name stands for, among pairs of photos and in files of poses alike."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from zoo.errors import ZooError, listed
from zoo.media.picture import PICTURE_SUFFIXES

Key = tuple[str, ...]


def bare_parts(name: str) -> Key:
    """The folders and stem of a path. Some formats leave the extension out, so a dot may belong to the stem."""
    path = PurePosixPath(name)
    parts = [*path.parts[:-1], path.stem if path.suffix.lower() in PICTURE_SUFFIXES else path.name]
    return tuple(part for part in parts if part.strip("./") and not part.endswith(":"))


def key_of(name: str) -> Key:
    """The same for names that differ only in extension, case or Unicode form. The stem comes first."""
    return bare_parts(unicodedata.normalize("NFC", name).lower())[::-1]


class NameIndex:
    """Names filed under keys, to be looked up by another name's keys."""

    def __init__(self, filed: Iterable[tuple[Key, str]]) -> None:
        self.names: dict[Key, list[str]] = defaultdict(list)
        for key, name in dict.fromkeys(filed):
            self.names[key].append(name)

    def nearest(self, name: str, keys: Iterable[Key]) -> list[str]:
        """Of those under the first of `keys` that has any, the ones most like `name`."""
        return _nearest(name, next((self.names[key] for key in keys if key in self.names), []))


def refuse_several(name: object, matches: Sequence[object]) -> None:
    if len(matches) > 1:
        raise ZooError(f"{name} is ambiguous: it matches {listed(matches)}; remove or rename one")


def assign(names: Iterable[str], photos: Iterable[str]) -> dict[str, str]:
    """Names to photos of the same stem, one to one, whatever their folders."""
    index = NameIndex((key_of(photo)[:1], photo) for photo in photos)
    claims: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        for photo in index.nearest(name, [key_of(name)[:1]]):
            claims[photo].append(name)
    found: dict[str, str] = {}
    for photo, claimants in claims.items():
        refuse_several(photo, nearest := _nearest(photo, claimants))
        if (name := nearest[0]) in found:
            refuse_several(name, [found[name], photo])
        found[name] = photo
    return found


def _nearest(name: str, rivals: Sequence[str]) -> list[str]:
    """The longest shared end of their paths decides, and then the file's very name."""
    if len(rivals) < 2:
        return list(rivals)

    def likeness(rival: str) -> tuple[int, bool]:
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(key_of(name), key_of(rival), strict=False))
        return len(list(shared)), PurePosixPath(rival).name == PurePosixPath(name).name

    scores = [likeness(rival) for rival in rivals]
    best = max(scores)
    return [rival for rival, score in zip(rivals, scores, strict=True) if score == best]


def short_names(names: Sequence[str]) -> list[str]:
    """Their stems, with as many of their folders as tell them apart."""
    parts = [bare_parts(name) or ("view",) for name in names]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        short = ["/".join(path[-depth:]) for path in parts]
        if len({name.lower() for name in short}) == len(short):
            return short
    return [f"{path[-1]}-{number}" for number, path in enumerate(parts)]


def in_number_order(name: str) -> list[str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
