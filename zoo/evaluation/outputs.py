"""Finding each picture's result in a folder that another tool wrote."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from zoo.data.pairing import pictures
from zoo.errors import ZooError, listed
from zoo.evaluation.sets import Entry
from zoo.naming import bare_parts

Key = tuple[str, ...]


def match_outputs(folder: Path, entries: Sequence[Entry]) -> dict[str, Path]:
    """Each entry's name to its result, named as its input or its reference is.

    The format may differ, and every name may have the same addition before or after it, as in `1_restored.png`.
    """
    files: dict[Key, list[Path]] = defaultdict(list)
    for path in pictures(folder):
        files[_key(path.relative_to(folder).as_posix())].append(path)
    for keys in _namings(entries):
        affixes = sorted(set(_affixes(keys[0], files)))
        fitting = [affix for affix in affixes if all(_with(key, affix) in files for key in keys)]
        if len(fitting) > 1 and fitting[0] != ("", ""):
            rivals = [files[_with(keys[0], affix)][0].name for affix in fitting]
            raise ZooError(
                f"{folder} has several results for {entries[0].name}: {listed(rivals)}; "
                "keep one kind there, or give their --inputs"
            )
        if fitting:
            found = [files[_with(key, fitting[0])] for key in keys]
            return {entry.name: _only(paths, entry) for entry, paths in zip(entries, found, strict=True)}
    keys = [_key(entry.name) for entry in entries]
    affix = min(_affixes(keys[0], files), default=("", ""))
    missing = [entry.name for entry, key in zip(entries, keys, strict=True) if _with(key, affix) not in files]
    raise ZooError(
        f"{folder} has no result of its own for {listed(missing or [entries[0].name])}; name each as its input"
    )


def _namings(entries: Sequence[Entry]) -> Iterator[list[Key]]:
    """The ways that a tool may have named the entries, where they tell all of them apart."""
    inputs = [_key(entry.name) for entry in entries]
    references = [
        (*key[:-1], *_key((entry.reference or entry.input).name)) for key, entry in zip(inputs, entries, strict=True)
    ]
    for keys in (inputs, references, [key[-1:] for key in inputs]):
        if len(set(keys)) == len(keys):
            yield keys


def _key(name: str) -> Key:
    return bare_parts(unicodedata.normalize("NFC", name).lower())


def _affixes(key: Key, files: dict[Key, list[Path]]) -> Iterator[tuple[str, str]]:
    """What stands around the key's stem in each file's name, unless that makes it another number."""
    for *folders, stem in files:
        before, found, after = stem.partition(key[-1])
        if found and tuple(folders) == key[:-1] and not (before[-1:].isdigit() or after[:1].isdigit()):
            yield before, after


def _with(key: Key, affix: tuple[str, str]) -> Key:
    return *key[:-1], affix[0] + key[-1] + affix[1]


def _only(paths: list[Path], entry: Entry) -> Path:
    if len(paths) > 1:
        raise ZooError(f"{entry.name} has several results: {listed(paths)}; keep one")
    return paths[0]
