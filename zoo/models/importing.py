"""Turning another project's checkpoint into a model folder."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from zoo import plugins
from zoo.errors import ZooError, listed
from zoo.interfaces.importer import Importer
from zoo.models.building import assemble
from zoo.models.folder import load_weights, read_weights, save
from zoo.recipes.inheritance import locate, overridden, resolve
from zoo.recipes.schema import make_recipe

# Where trainers put the weights among the rest of their state, in spandrel's order: averaged weights first.
WRAPPERS = ("model_state_dict", "state_dict", "params_ema", "params-ema", "params", "model", "net")
PREFIXES = ("module.", "_orig_mod.", "module.", "netG.")  # DataParallel and torch.compile nest either way
TERMS = (
    "These weights were imported from another project. Their terms are their authors', and the zoo's licence does not "
    "cover them: read those terms before you use or publish the weights."
)


def import_checkpoint(
    checkpoint: str | Path, out: str | Path, *, overrides: Mapping[str, Any] | None = None, overwrite: bool = False
) -> Path:
    """Write the model folder `out` from a `.pth` or `.safetensors` checkpoint. No object is unpickled.

    overrides: changes to its recipe, as in `{"task": "dehaze", "card.license": "mit"}`.
    """
    path = Path(checkpoint).expanduser()
    tensors = _state_dict(_read(path), path)
    plugins.import_components()
    importers = [kind() for kind in Importer.registry.module_dict.values()]
    importer = next((importer for importer in importers if importer.recognises(tensors)), None)
    if importer is None:
        known = "; ".join(importer.layouts or str(importer.recipe) for importer in importers) or "none"
        raise ZooError(f"{path} is not in a layout that an installed plugin imports ({known})")
    changes, weights = importer.convert(tensors)
    recipe = resolve(locate(importer.recipe)) if importer.recipe else {}
    card = {"data": f"Whatever its authors trained {path.name} on.", "terms": TERMS, "license_name": "authors-terms"}
    described = {
        "name": Path(out).expanduser().resolve().name,
        "summary": f"Imported as {importer.recipe}",
        "card": card,
    }
    for layer in (described, changes, overrides):
        recipe = overridden(recipe, layer)
    model = assemble(make_recipe(recipe))
    load_weights(model, weights)
    return save(model, out, overwrite=overwrite)


def _read(path: Path) -> object:
    if not path.is_file():
        raise ZooError(f"{path} is not a file")
    with path.open("rb") as file:
        if file.read(32).startswith(b"version https://git-lfs"):
            raise ZooError(f"{path} is only Git LFS's pointer to a checkpoint; fetch that with: git lfs pull")
    if path.suffix.lower() == ".safetensors":
        return read_weights(path)
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ZooError(
            f"{path} is no checkpoint, or holds Python objects, which could run code; save its state_dict() alone"
        ) from None
    except Exception as error:  # a damaged pickle or archive raises almost anything
        raise ZooError(f"{path} is damaged or is no checkpoint ({type(error).__name__})") from None


def _state_dict(saved: object, path: Path) -> dict[str, Tensor]:
    if isinstance(saved, Mapping) and not _is_state_dict(saved):
        inner = [key for key, value in saved.items() if _is_state_dict(value)]
        usual = [key for key in WRAPPERS if key in inner]
        if len(inner) > 1 and not usual:
            raise ZooError(f"{path} holds several state dicts ({listed(inner)}); save the one that you want alone")
        saved = saved[(usual or inner)[0]] if inner else saved
    if not (isinstance(saved, Mapping) and _is_state_dict(saved)):
        raise ZooError(f"{path} holds no state dict; save the model's state_dict() alone")
    tensors = dict(saved)
    for prefix in PREFIXES:
        if all(name.startswith(prefix) for name in tensors):
            tensors = {name.removeprefix(prefix): tensor for name, tensor in tensors.items()}
    return tensors


def _is_state_dict(value: object) -> bool:
    entries = value.items() if isinstance(value, Mapping) else ()
    return bool(entries) and all(isinstance(name, str) and isinstance(tensor, Tensor) for name, tensor in entries)
