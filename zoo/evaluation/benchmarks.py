"""The field's test sets by name, found in a folder as their authors ship them."""

import json
import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from zoo.data.pairing import INPUT_NAMES, TARGET_NAMES, Pair, match_all, subfolders
from zoo.errors import ZooError, listed, unknown
from zoo.evaluation.sets import Entry, PictureSet
from zoo.naming import bare_parts

log = logging.getLogger("zoo")

MAX_DEPTH, MAX_FOLDERS = 5, 20_000
# HSTS's own names, and those of copies laid out for a CycleGAN.
INPUTS, TARGETS = (*INPUT_NAMES, "synthetic", "testa"), (*TARGET_NAMES, "original", "testb")


@dataclass(frozen=True)
class Part:
    """One folder of pairs. `pattern` finds it by the end of its path, in lower case, and `count` is of test pairs."""

    name: str
    pattern: str
    count: int | None


@dataclass(frozen=True)
class Benchmark:
    """`layout` is the path of its pairs as shipped, and `split` picks the test pairs among a folder's."""

    source: str
    layout: str
    parts: tuple[Part, ...]
    split: Callable[[Path, list[Pair]], list[Pair]] = lambda folder, pairs: pairs
    border: int = 0


def _test_views(scene: Path, pairs: list[Pair]) -> list[Pair]:
    path = scene / "transforms_test.json"
    try:
        views = [bare_parts(frame["file_path"])[-1] for frame in json.loads(path.read_bytes())["frames"]]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise ZooError(f"{path}, which names LOM's test views, is missing or damaged") from None
    by_stem = {pair.input.stem: pair for pair in pairs}
    if missing := [view for view in views if view not in by_stem]:
        raise ZooError(f"{scene} lacks the test views {listed(missing)}")
    return [by_stem[view] for view in views]


def _every_tenth(scene: Path, pairs: list[Pair]) -> list[Pair]:
    return sorted(pairs)[::10]


def _scenes(**counts: int | None) -> tuple[Part, ...]:
    return tuple(Part(scene, rf"[/_-]{scene}", count) for scene, count in counts.items())


_LOL_V2 = "https://github.com/flyywh/CVPR-2020-Semi-Low-Light"
_LSRW = "https://github.com/JianghaiSCU/R2RNet"
_RESIDE = "https://sites.google.com/view/reside-dehaze-datasets/reside-standard"
_LOM = Benchmark(
    "https://github.com/cuiziteng/Aleth-NeRF",
    "LOM_full/SCENE/{low,high}",
    _scenes(bike=None, buu=3, chair=5, shrub=None, sofa=4),
    _test_views,
)
_HUAWEI = Part("huawei", r"(eval|test)/huawei|huawei/(eval|test)", 30)
_NIKON = Part("nikon", r"(eval|test)/nikon|nikon/(eval|test)", 20)
BENCHMARKS = {
    "lol": Benchmark(
        "https://daooshee.github.io/BMVC2018website/",
        "eval15/{low,high}",
        (Part("", r"eval15|lol[_-]?(v1|dataset)?/(test|eval)", 15),),
    ),
    "lol-v2-real": Benchmark(_LOL_V2, "Real_captured/Test/{Low,Normal}", (Part("", r"real(_captured)?/test", 100),)),
    "lol-v2-synthetic": Benchmark(_LOL_V2, "Synthetic/Test/{Low,Normal}", (Part("", r"syn(thetic)?/test", 100),)),
    "lsrw": Benchmark(_LSRW, "Eval/{Huawei,Nikon}/{low,high}", (_HUAWEI, _NIKON)),
    "lsrw-huawei": Benchmark(_LSRW, "Eval/Huawei/{low,high}", (_HUAWEI,)),
    "lsrw-nikon": Benchmark(_LSRW, "Eval/Nikon/{low,high}", (_NIKON,)),
    "lom": _LOM,
    "lom-tenth": replace(_LOM, parts=_scenes(buu=3, chair=5, sofa=4), split=_every_tenth),
    "sots-indoor": Benchmark(
        _RESIDE, "SOTS/indoor/{hazy,gt}", (Part("", r"(/|sots[_-])indoor|nyuhaze500", 500),), border=10
    ),
    "sots-outdoor": Benchmark(_RESIDE, "SOTS/outdoor/{hazy,gt}", (Part("", r"(/|sots[_-])outdoor", 500),)),
    "hsts": Benchmark(_RESIDE, "HSTS/synthetic/{synthetic,original}", (Part("", r"hsts(/synthetic)?", 10),)),
}
# Papers report these apart, never pooled.
GROUPS = {"lol-v2": ("lol-v2-real", "lol-v2-synthetic"), "sots": ("sots-indoor", "sots-outdoor")}


def find_benchmarks(names: Sequence[str], data: Path | None) -> list[PictureSet]:
    """The named benchmarks, from anywhere in the top levels of `data`."""
    names = list(dict.fromkeys(name.lower() for name in names))
    for name in names:
        if name not in BENCHMARKS and name not in GROUPS:
            raise unknown("benchmark", name, [*BENCHMARKS, *GROUPS])
    folders = _paired_folders(data) if data and data.is_dir() else {}
    sets: list[PictureSet] = []
    for name in names:
        members = {member: _found(member, folders, data, names == [member]) for member in GROUPS.get(name, [name])}
        missing = [_missing(member, data) for member, found in members.items() if found is None]
        if len(missing) == len(members):
            raise ZooError(missing[0])
        for message in missing:
            log.warning("%s", message)
        sets += filter(None, members.values())
    return sets


def _missing(name: str, data: Path | None) -> str:
    where = f"{data} does not hold {name}" if data else f"say which folder holds {name}, with --data DIR"
    return f"{where}; get it from {BENCHMARKS[name].source} and unpack it there, as {BENCHMARKS[name].layout}"


def _found(name: str, folders: dict[Path, Pair], data: Path | None, alone: bool) -> PictureSet | None:
    """`alone`: no other set is asked for with it, so `data` may be its own folder under any name."""
    benchmark, entries, present = BENCHMARKS[name], [], []
    for part in benchmark.parts:
        candidates = {folder: sides for folder, sides in folders.items() if _is(part, folder)}
        if not candidates and alone and data in folders and len(benchmark.parts) == 1 and not _is_known(data):
            candidates = {data: folders[data]}  # renamed, so that only its count vouches for it
        if candidates:
            present.append(part.name)
            prefix = f"{part.name}/" if len(benchmark.parts) > 1 else ""
            entries += [Entry(prefix + pair.input.name, *pair) for pair in _test_pairs(name, part, candidates)]
    if not present:
        return None
    if absent := [part.name for part in benchmark.parts if part.name not in present]:
        log.warning(
            "%s lacks %s of %s, so this is not a published split; see %s", data, listed(absent), name, benchmark.source
        )
        name = f"{name} ({', '.join(present)})"
    return PictureSet(entries, name, benchmark.border)


def _test_pairs(name: str, part: Part, candidates: dict[Path, Pair]) -> list[Pair]:
    benchmark = BENCHMARKS[name]
    found = {folder: benchmark.split(folder, match_all(*sides)) for folder, sides in candidates.items()}
    whole = [folder for folder, pairs in found.items() if pairs and part.count in (None, len(pairs))]
    if not whole:
        folder, pairs = next(iter(found.items()))
        raise ZooError(
            f"{folder} has {len(pairs)} test pairs, and {name} has {part.count or 'more'} there; "
            f"get it whole from {benchmark.source}, or score these with --inputs and --targets"
        )
    if len(whole) > 1:
        raise ZooError(f"{name} may be {whole[0]} or {whole[1]}; give one of them as --data")
    return found[whole[0]]


def _is(part: Part, folder: Path) -> bool:
    return bool(re.search(f"({part.pattern})$", Path(os.path.abspath(folder)).as_posix().lower()))  # noqa: PTH100


def _is_known(folder: Path) -> bool:
    return any(_is(part, folder) for benchmark in BENCHMARKS.values() for part in benchmark.parts)


def _paired_folders(data: Path) -> dict[Path, Pair]:
    """Each folder that holds one of inputs and one of references, and those two."""
    found = {}
    for count, (parent, children, _) in enumerate(os.walk(data, followlinks=True)):
        if count > MAX_FOLDERS:
            raise ZooError(f"{data} holds over {MAX_FOLDERS:,} folders; give the benchmark's own as --data")
        folder = Path(parent)
        children[:] = sorted(name for name in children if not name.startswith((".", "__MACOSX")))
        if children and (inputs := subfolders(folder, INPUTS)) and (targets := subfolders(folder, TARGETS)):
            found[folder] = Pair(inputs[0], targets[0])
        if len(folder.relative_to(data).parts) >= MAX_DEPTH:
            children.clear()
    return found
