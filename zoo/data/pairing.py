"""Matching degraded photos with their references, as the public sets name them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from zoo.errors import ZooError, listed
from zoo.media.listing import walk
from zoo.media.picture import PICTURE_SUFFIXES
from zoo.naming import Key, NameIndex, key_of, refuse_several

INPUT_NAMES = ("low", "hazy", "haze", "dark", "input", "inputs", "lq")
TARGET_NAMES = ("high", "clear", "gt", "normal", "bright", "ground", "clean", "target", "targets", "hq")
_ROLE = "|".join(sorted((*INPUT_NAMES, *TARGET_NAMES), key=len, reverse=True))
ROLE_IN_NAME = re.compile(rf"[_ -](?:{_ROLE})$|^(?:{_ROLE})(?:[_ -]|(?=\d))")


class Pair(NamedTuple):
    input: Path
    target: Path


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)
    unmatched_inputs: list[Path] = field(default_factory=list)
    unmatched_targets: list[Path] = field(default_factory=list)


def pictures(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise ZooError(f"{folder} is not a folder")
    if not (found := list(walk(folder, PICTURE_SUFFIXES))):
        raise ZooError(f"{folder} holds no pictures")
    return found


def subfolders(root: Path, names: Sequence[str]) -> list[Path]:
    if not root.is_dir():
        raise ZooError(f"{root} is not a folder")
    return sorted(entry for entry in root.iterdir() if entry.is_dir() and entry.name.lower() in names)


def find_folder(root: Path, given: Path | None, names: Sequence[str], key: str) -> Path:
    """The subfolder of `root` that is `given`, or else the one with one of the usual `names`."""
    if given:
        return root / given
    found = subfolders(root, names)
    if not found:
        raise ZooError(f"{root} has no folder named {', '.join(names[:4])} or the like; name it with data.{key}=")
    if len(found) > 1:
        raise ZooError(f"{root} has {' and '.join(folder.name for folder in found)}; choose with data.{key}=")
    return found[0]


def match(inputs: Path, targets: Path) -> Pairing:
    """Pair by name, whatever the format: `a` with `a`, `01_hazy` with `01_GT`, `1400_3` with `1400`."""
    references = {path.relative_to(targets).as_posix(): path for path in pictures(targets)}
    index = NameIndex((key, name) for name in references for key in _keys(name))
    pairing = Pairing()
    for photo in pictures(inputs):
        keys = _keys(name := photo.relative_to(inputs).as_posix())
        found = [references[nearest] for nearest in index.nearest(name, [*keys, *_shortened(keys[-1])])]
        refuse_several(photo, found)
        if found:
            pairing.pairs.append(Pair(photo, found[0]))
        else:
            pairing.unmatched_inputs.append(photo)
    if not pairing.pairs:
        raise ZooError(f"no name in {inputs} matches one in {targets}; give each pair the same name")
    used = {pair.target for pair in pairing.pairs}
    pairing.unmatched_targets = [path for path in references.values() if path not in used]
    return pairing


def match_all(inputs: Path, targets: Path) -> list[Pair]:
    """Pairs for every input, where leaving one out would change a result. Two files are one pair."""
    if inputs.is_file() and targets.is_file():
        return [Pair(inputs, targets)]
    pairing = match(inputs, targets)
    if pairing.unmatched_inputs:
        raise ZooError(f"{targets} has no reference for {listed(pairing.unmatched_inputs)}")
    return pairing.pairs


def _keys(name: str) -> list[Key]:
    """A name's key, as it is and without a word such as `hazy` or `GT`."""
    stem, *folders = key_of(name)
    return [(stem, *folders), (ROLE_IN_NAME.sub("", stem), *folders)]


def _shortened(key: Key) -> Iterator[Key]:
    """Without the trailing numbers that RESIDE adds for the haze's index and density."""
    stem, *folders = key
    while (shorter := re.sub(r"(?<=.)_[\d.]+$", "", stem)) != stem:
        yield (stem := shorter), *folders
