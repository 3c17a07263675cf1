"""A recipe with its bases and overrides merged in, still as plain data."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zoo import catalogue
from zoo.errors import ZooError, unknown
from zoo.recipes.parsing import MAX_DEPTH, read

RECIPE_FILE = "recipe.yaml"
SUFFIXES = (".yaml", ".yml")
CHECKPOINT_SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors", ".pkl", ".pk", ".bin", ".tar")
MAX_BASES = 16
# These describe one recipe or its weights, so a recipe does not take them from its base.
NOT_INHERITED = ("name", "summary", "card", "results", "format", "requires")


def locate(source: str | Path, *, trained: bool = False) -> Path:
    """The file of a registered recipe or model, of a model folder, or `source` itself.

    trained: the caller needs weights, so an unknown name is answered with trained models only.
    """
    if isinstance(source, str) and source in catalogue.recipes():
        return catalogue.recipes()[source]
    path = catalogue.models().get(source) if isinstance(source, str) else None
    path = path or Path(source).expanduser()
    if path.is_dir():
        if not (path / RECIPE_FILE).is_file():
            raise ZooError(f"{path} is not a model folder: it has no {RECIPE_FILE}")
        return path / RECIPE_FILE
    if path.is_file():
        if path.name == "model.safetensors" and path.with_name(RECIPE_FILE).is_file():
            raise ZooError(f"{path} is only the weights; give its folder, {path.parent}")
        if path.suffix.lower() in CHECKPOINT_SUFFIXES:
            command = shlex.join(["zoo", "import", str(path), "--out", path.stem])
            raise ZooError(f"{path} is a checkpoint, not a model; make a model folder of it with: {command}")
        return path
    if path.suffix.lower() in SUFFIXES + CHECKPOINT_SUFFIXES or len(path.parts) > 1 or isinstance(source, Path):
        raise ZooError(f"{path} does not exist")
    raise unknown("model" if trained else "model or recipe", source, catalogue.list_models(pretrained=trained))


def resolve(path: Path) -> dict[str, Any]:
    name = path.absolute().parent.name if path.name == RECIPE_FILE else path.stem
    return {"name": name} | _with_bases(path, path.parent, ())


def overridden(data: dict[str, Any], overrides: Mapping[str, Any] | None) -> dict[str, Any]:
    return merge(data, _nested(overrides or {}))


def merge(base: Any, change: Any) -> Any:
    """Mappings merge key by key; null removes a key, and a new `type` starts its mapping afresh."""
    if isinstance(base, list) and isinstance(change, dict) and change and all(map(_is_index, change)):
        if (last := max(map(int, change))) >= len(base):
            raise ZooError(f"there is no item {last} in a list of {len(base)}; items count from 0")
        changes = {int(key): value for key, value in change.items()}
        return [merge(item, changes[index]) if index in changes else item for index, item in enumerate(base)]
    if not isinstance(change, dict):
        return change
    if not isinstance(base, dict):
        base = {}
    elif "type" in base and change.get("type", base["type"]) != base["type"]:
        base = {key: base[key] for key in ("weight", "root") if key in base}
    merged = dict(base)
    for key, value in change.items():
        if value is None and key in merged:
            del merged[key]
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def _is_index(key: object) -> bool:
    return str(key).isdecimal()


def _with_bases(path: Path, folder: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in heirs:
        raise ZooError(f"the bases form a cycle: {' -> '.join(file.name for file in (*heirs, path))}")
    if len(heirs) > MAX_BASES:
        raise ZooError(f"{path}: a recipe has at most {MAX_BASES} bases above it")
    data = read(path)
    base = data.pop("base", None)
    if base is None:
        return data
    if not isinstance(base, str):
        raise ZooError(f"{path}: 'base' is the name of one recipe, or a YAML file in this one's folder")
    if base.lower().endswith(SUFFIXES):
        base_path = path.parent / base.replace("\\", "/")
        if not base_path.resolve().is_relative_to(folder.resolve()):
            raise ZooError(f"{path}: the base {base!r} is outside the recipe's folder; move it in")
        if not base_path.is_file():
            raise ZooError(f"{path}: the base {base!r} does not exist")
    elif base in catalogue.list_models(pretrained=False):
        base_path = locate(base)
        folder = base_path.parent
    else:
        raise unknown("base recipe", base, catalogue.list_models(pretrained=False))
    inherited = _with_bases(base_path, folder, (*heirs, path.resolve()))
    return merge({key: value for key, value in inherited.items() if key not in NOT_INHERITED}, data)


def _nested(overrides: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in overrides.items():
        *parents, last = key.split(".")
        if len(parents) >= MAX_DEPTH:
            raise ZooError(f"an override is nested at most {MAX_DEPTH} deep")
        level = nested
        for parent in parents:
            if not isinstance(level.setdefault(parent, {}), dict):
                raise ZooError(f"the override {key!r} conflicts with the value given for {parent!r}")
            level[parent] = dict(level[parent])  # never write into the caller's mapping
            level = level[parent]
        level[last] = value
    return nested
