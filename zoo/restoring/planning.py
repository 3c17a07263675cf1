"""Which file goes where, settled before anything is written."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from zoo.errors import ZooError, unknown
from zoo.media.listing import ORIGINALS_FOLDER, walk
from zoo.media.picture import FORMATS, PICTURE_SUFFIXES, RAW_SUFFIXES
from zoo.media.video_formats import VIDEO_FORMATS, VIDEO_SUFFIXES

MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES
SIDECAR_SUFFIXES = frozenset((".aae", ".db", ".dop", ".ini", ".json", ".lrv", ".pp3", ".thm", ".xmp"))


class Transfer(NamedTuple):
    """depth: how many of the folders above the target mirror those above the source.
    in_place: the source gives way to the target, and is kept in `ORIGINALS_FOLDER`.
    """

    source: Path
    target: Path
    depth: int = 0
    in_place: bool = False


@dataclass
class Plan:
    transfers: list[Transfer] = field(default_factory=list)
    unreadable: list[OSError] = field(default_factory=list)  # of folders
    passed_over: list[Path] = field(default_factory=list)  # neither photos, clips nor their sidecars


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def plan(inputs: Sequence[Path], out: str | None, tag: str, suffix: str | None = None, in_place: bool = False) -> Plan:
    """`out` is a folder, or a file for one input file. Without it, `a.jpg` goes to `a_<tag>.jpg`, a folder likewise.

    `suffix`, such as `jpg` or `.mp4`, converts the photos or the clips.
    """
    if missing := [path for path in inputs if not os.path.exists(path)]:  # noqa: PTH110  (it never raises)
        raise ZooError(f"{missing[0]} does not exist")
    if in_place and out:
        raise ZooError("--in-place writes where the inputs are; leave out -o")
    suffix = suffix and _checked_suffix(suffix)
    planned = Plan()
    if out and _names_a_file(out, inputs):
        planned.transfers = [_to_named_file(inputs[0], Path(out), suffix)]
    else:
        folder = Path(out) if out else None
        if folder and folder.exists() and not folder.is_dir():
            raise ZooError(f"{folder} is a file, and these inputs need a folder; choose another -o")
        for source in inputs:
            _add(planned, source, folder, None if in_place else tag)
        planned.transfers = _converted(planned.transfers, suffix)
    if not (planned.transfers or planned.unreadable):
        raise ZooError(f"there are no pictures or videos in {', '.join(map(str, inputs))}")
    planned.transfers = _checked(planned.transfers, tagged=not (out or in_place))
    return planned


def _checked_suffix(name: str) -> str:
    suffix = f".{name.lower().removeprefix('.')}"
    if suffix not in FORMATS | VIDEO_FORMATS:
        raise unknown("format", name, (known[1:] for known in FORMATS | VIDEO_FORMATS))
    return {".jpeg": ".jpg", ".tiff": ".tif"}.get(suffix, suffix)


def _names_a_file(out: str, inputs: Sequence[Path]) -> bool:
    path = Path(out)
    if path.is_dir() or out.endswith(("/", os.sep)):
        return False
    if len(inputs) == 1 and not inputs[0].is_dir():
        return path.suffix[1:2].isalpha() or path.suffix.lower() in MEDIA_SUFFIXES  # `2026.12` is a folder's name
    if path.suffix.lower() in MEDIA_SUFFIXES:
        raise ZooError(f"{out} is a file's name, and these inputs need a folder; choose another -o")
    return False


def _to_named_file(source: Path, target: Path, suffix: str | None) -> Transfer:
    formats = VIDEO_FORMATS if is_clip(source) else FORMATS
    if target.suffix.lower() not in formats:
        raise ZooError(f"{target}: end the name in {', '.join(formats)}")
    if suffix and formats.get(suffix) != formats[target.suffix.lower()]:
        raise ZooError(f"{target} is not a {suffix} file; leave out --format, since the name says the format")
    return Transfer(source, target)


def _add(planned: Plan, source: Path, out: Path | None, tag: str | None) -> None:
    in_place = tag is None
    if in_place and ORIGINALS_FOLDER in source.resolve().parts:
        raise ZooError(f"{source} is among the kept originals, which are never changed; write elsewhere with -o")
    if not source.is_dir():
        target = out / source.name if out else source if in_place else source.with_stem(f"{source.stem}_{tag}")
        planned.transfers.append(Transfer(source, target, in_place=in_place))
        return
    named = source if source.name not in ("", "..") else source.resolve()
    folder = out or (source if in_place else named.parent / f"{named.name}_{tag}")
    for path in walk(source, None, [folder], planned.unreadable.append):
        if path.suffix.lower() in MEDIA_SUFFIXES:
            inside = path.relative_to(source)
            planned.transfers.append(Transfer(path, folder / inside, len(inside.parts), in_place))
        elif path.suffix.lower() not in SIDECAR_SUFFIXES:
            planned.passed_over.append(path)


def _converted(transfers: list[Transfer], suffix: str | None) -> list[Transfer]:
    """RAW becomes TIFF unless `suffix` says otherwise. `a.CR2` beside `a.jpg` becomes `a_CR2.jpg`."""

    def renamed(target: Path) -> Path:
        formats, old = VIDEO_FORMATS if is_clip(target) else FORMATS, target.suffix.lower()
        if suffix and suffix in formats:
            return target if formats.get(old) == formats[suffix] else target.with_suffix(suffix)
        return target.with_suffix(".tif") if old in RAW_SUFFIXES else target

    names = {transfer.target: renamed(transfer.target) for transfer in transfers}
    claims = Counter(str(new).casefold() for new in names.values())  # as cards and most laptops compare names
    for old, new in names.items():
        if old != new and claims[str(new).casefold()] > 1:
            names[old] = new.with_stem(f"{old.stem}_{old.suffix[1:]}")
    return [transfer._replace(target=names[transfer.target]) for transfer in transfers]


def _checked(transfers: list[Transfer], tagged: bool) -> list[Transfer]:
    by_target: dict[object, Transfer] = {}
    for transfer in transfers:
        source, target = transfer[:2]
        first = by_target.setdefault(_identity(target, by_name=transfer.in_place), transfer)
        if first is not transfer and _identity(first.source) != _identity(source):
            raise ZooError(f"{first.source} and {source} would both become {target}; restore them apart")
    kept = []
    sources = {_identity(transfer.source) for transfer in by_target.values()}
    for written, transfer in by_target.items():
        read = _identity(transfer.source)
        if not transfer.in_place:
            if written == read:
                raise ZooError(f"{transfer.target} is an input; choose another -o, or --in-place, which keeps it")
            if tagged and read in by_target:
                continue  # `*.jpg` run again finds its own results
            if written in sources and not tagged:
                raise ZooError(
                    f"the result of {transfer.source} would replace the input {transfer.target}; choose another -o"
                )
        kept.append(transfer)
    return kept


def _identity(path: Path, by_name: bool = False) -> object:
    """The same for all ways to one file, through links and on file systems that ignore case.

    `by_name` tells a link from its file.
    """
    try:
        status = path.stat()
    except OSError:
        status = None
    # Hard links, as tools against duplicates make them, are files apart: replacing one leaves the other.
    if by_name or status is None or not status.st_ino or status.st_nlink > 1:
        return os.path.normcase(Path(os.path.realpath(path.parent), path.name))
    return status.st_dev, status.st_ino
