"""Which photo a name in a file of poses stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from zoo.errors import ZooError
from zoo.media.picture import PICTURE_SUFFIXES


def bare_parts(name: str) -> tuple[str, ...]:
    """The folders and stem of a path. Some formats leave the extension out, so a dot may belong to the stem."""
    path = PurePosixPath(name)
    parts = [*path.parts[:-1], path.stem if path.suffix.lower() in PICTURE_SUFFIXES else path.name]
    return tuple(part for part in parts if part.strip("./") and not part.endswith(":"))


def assign(names: Iterable[str], photos: Iterable[str]) -> dict[str, str]:
    """Names to photos of the same stem. Among several, the longest shared end of their paths decides."""
    by_stem: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for photo in photos:
        by_stem[_key(photo)[:1]].append(photo)
    claims: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        if rivals := by_stem.get(_key(name)[:1]):
            for photo in _nearest(name, rivals):
                claims[photo].append(name)
    found: dict[str, str] = {}
    for photo, claimants in claims.items():
        name, *others = _nearest(photo, claimants)
        if others or name in found:
            clash = f"{photo} matches {name} and {others[0]}" if others else f"{name} matches {found[name]} and {photo}"
            raise ZooError(f"{clash}, which is ambiguous; remove or rename one")
        found[name] = photo
    return found


def short_names(names: Sequence[str]) -> list[str]:
    """Their stems, with as many of their folders as tell them apart."""
    parts = [bare_parts(name) or ("view",) for name in names]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        short = ["/".join(each[-depth:]) for each in parts]
        if len({each.lower() for each in short}) == len(short):
            return short
    return [f"{each[-1]}-{number}" for number, each in enumerate(parts)]


def _key(name: str) -> tuple[str, ...]:
    return bare_parts(unicodedata.normalize("NFC", name).lower())[::-1]


def _nearest(name: str, rivals: Sequence[str]) -> list[str]:
    def likeness(rival: str) -> tuple[int, bool]:
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(_key(name), _key(rival), strict=False))
        return len(list(shared)), PurePosixPath(rival).name == PurePosixPath(name).name

    scores = [likeness(rival) for rival in rivals]
    best = max(scores)
    return [rival for rival, score in zip(rivals, scores, strict=True) if score == best]


def in_number_order(name: str) -> list[str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
