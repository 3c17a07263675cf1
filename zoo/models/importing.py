"""Turning another project's checkpoint into a model folder."""

import pickle
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from zoo import plugins
from zoo.errors import ZooError
from zoo.interfaces.importer import Importer
from zoo.models.building import assemble
from zoo.models.folder import load_weights, read_weights, save
from zoo.recipes.schema import load_recipe


def import_checkpoint(checkpoint: str | Path, out: str | Path, *, overwrite: bool = False) -> Path:
    """Write the model folder `out` from a `.pth` or `.safetensors` state dict. No object is unpickled."""
    path = Path(checkpoint).expanduser()
    tensors = {name.removeprefix("module."): each for name, each in _read(path).items()}
    plugins.import_components()
    importers = [each() for each in Importer.registry.module_dict.values()]
    importer = next((each for each in importers if each.recognises(tensors)), None)
    if importer is None:
        known = ", ".join(each.recipe for each in importers) or "none"
        raise ZooError(f"{path} is not in a layout that an installed plugin imports (those of {known})")
    overrides, weights = importer.convert(tensors)
    described = {"name": Path(out).expanduser().resolve().name, "summary": f"Imported as {importer.recipe}"}
    model = assemble(load_recipe(importer.recipe, described | overrides))
    load_weights(model, weights)
    return save(model, out, overwrite=overwrite)


def _read(path: Path) -> Mapping[str, Tensor]:
    if not path.is_file():
        raise ZooError(f"{path} is not a file")
    if path.suffix.lower() == ".safetensors":
        return read_weights(path)
    try:
        tensors = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ZooError(
            f"{path} is no checkpoint, or holds Python objects, which could run code; save its state_dict() alone"
        ) from None
    except Exception as error:  # a damaged pickle or archive raises almost anything
        raise ZooError(f"{path} is damaged or is no checkpoint ({type(error).__name__})") from None
    if not isinstance(tensors, Mapping) or not all(
        isinstance(name, str) and isinstance(each, Tensor) for name, each in tensors.items()
    ):
        raise ZooError(f"{path} is not a bare state dict; save the model's state_dict() alone")
    return tensors
