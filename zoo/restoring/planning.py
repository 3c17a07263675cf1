"""Which file goes where, settled before anything is written."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from zoo.errors import ZooError
from zoo.media.listing import walk
from zoo.media.picture import PICTURE_SUFFIXES, VIDEO_SUFFIXES

MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES


class Job(NamedTuple):
    source: Path
    target: Path


def plan(inputs: Sequence[Path], out: str | None, tag: str, overwrite: bool) -> list[Job]:
    """`out` is a folder, or a file for one input file. Without it, `a.jpg` goes to `a_<tag>.jpg`, a folder likewise."""
    if missing := [each for each in inputs if not each.exists()]:
        raise ZooError(f"{missing[0]} does not exist")
    if out and _names_a_file(out, inputs):
        jobs = [Job(inputs[0], Path(out))]
    else:
        folder = Path(out) if out else None
        if folder and folder.exists() and not folder.is_dir():
            raise ZooError(f"{folder} is a file, and these inputs need a folder; choose another -o")
        jobs = [job for source in inputs for job in _jobs(source, folder, tag)]
    if not jobs:
        raise ZooError(f"there are no pictures or videos in {', '.join(map(str, inputs))}")
    return _checked(jobs, overwrite, tagged=not out)


def _names_a_file(out: str, inputs: Sequence[Path]) -> bool:
    path = Path(out)
    if path.is_dir() or out.endswith(("/", os.sep)):
        return False
    if len(inputs) == 1 and not inputs[0].is_dir():
        return path.suffix[1:2].isalpha()  # `2026.12` is a folder's name
    if path.suffix.lower() in MEDIA_SUFFIXES:
        raise ZooError(f"{out} is a file's name, and these inputs need a folder; choose another -o")
    return False


def _jobs(source: Path, out: Path | None, tag: str) -> list[Job]:
    if not source.is_dir():
        return [Job(source, out / source.name if out else source.with_stem(f"{source.stem}_{tag}"))]
    named = source if source.name not in ("", "..") else source.resolve()
    folder = out or named.parent / f"{named.name}_{tag}"
    return [Job(each, folder / each.relative_to(source)) for each in walk(source, MEDIA_SUFFIXES, skip=[folder])]


def _checked(jobs: list[Job], overwrite: bool, tagged: bool) -> list[Job]:
    by_target: dict[object, Job] = {}
    for job in jobs:
        first = by_target.setdefault(_identity(job.target), job)
        if _identity(first.source) != _identity(job.source):
            raise ZooError(f"{first.source} and {job.source} would both become {job.target}; restore them apart")
    kept = []
    sources = {_identity(job.source) for job in by_target.values()}
    for target, job in by_target.items():
        source = _identity(job.source)
        if target == source:
            if not overwrite:
                raise ZooError(f"{job.target} is an input; choose another -o, or pass --overwrite to replace it")
        elif tagged and source in by_target:
            continue  # `*.jpg` run again finds its own results
        elif target in sources and not tagged:
            raise ZooError(f"the result of {job.source} would replace the input {job.target}; choose another -o")
        kept.append(job)
    return kept


def _identity(path: Path) -> object:
    """The same for all names of one file, through links and on file systems that ignore case."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(path.resolve())
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
