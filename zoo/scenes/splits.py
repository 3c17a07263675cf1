"""What a capture's transforms files say must not be trained on: whole views, and the masked parts of others."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from zoo.errors import ZooError
from zoo.naming import bare_parts
from zoo.scenes.transforms import load_transforms, slashed

TRAINING_FILE, VALIDATION_FILE, TEST_FILE = (f"transforms_{split}.json" for split in ("train", "val", "test"))


@dataclass(frozen=True)
class Splits:
    """By the names that the files use. `held_out` views are scored, and `unused` ones are left out altogether."""

    held_out: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    masks: dict[str, Path] = field(default_factory=dict)


def read_splits(files: Iterable[Path]) -> Splits:
    """Blender sets have a file for each split, and nerfstudio lists of names. Validation stands in for no test."""
    splits: dict[str, list[str]] = defaultdict(list)
    masks: dict[str, Path] = {}
    for file in files:
        data = load_transforms(file)
        names = [frame["file_path"] for frame in data["frames"]]
        splits[file.stem.removeprefix("transforms_")] += names
        for split in ("train", "val", "test"):
            if not isinstance(listed := data.get(f"{split}_filenames") or [], list):
                raise ZooError(f"{file}: '{split}_filenames' is not a list of names")
            splits[split] += map(slashed, listed)
        if data.get("train_filenames"):
            splits["rest"] += names
        for frame in data["frames"]:
            if frame.get("mask_path"):
                masks[frame["file_path"]] = file.parent / slashed(frame["mask_path"])
    validation = _without(splits["val"], splits["train"])
    held_out = _without(splits["test"] or validation, [])
    unused = _without(validation + splits["rest"], held_out + splits["train"])
    return Splits(held_out, unused, {name: masks[name] for name in _without(masks, [])})


def _without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    """Each of `names` once, however it is spelled, unless it is among `others`."""
    barred = set(map(bare_parts, others))
    return [name for parts, name in {bare_parts(name): name for name in names}.items() if parts not in barred]
