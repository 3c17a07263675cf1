"""A plugin-based model zoo that rescues dark and hazy photos, and makes bright 3D scenes from dark ones.

Public names are imported on first use, so that `import zoo` loads no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zoo.catalogue import list_models as list_models
    from zoo.catalogue import load_plugin as load_plugin
    from zoo.data.source import DataSource as DataSource
    from zoo.errors import ZooError as ZooError
    from zoo.evaluation.scoring import evaluate as evaluate
    from zoo.explaining import explain as explain
    from zoo.interfaces.backbone import Backbone as Backbone
    from zoo.interfaces.loss import Distance as Distance
    from zoo.interfaces.loss import Loss as Loss
    from zoo.interfaces.pipeline import Pipeline as Pipeline
    from zoo.interfaces.prior import Prior as Prior
    from zoo.interfaces.renderer import Camera as Camera
    from zoo.interfaces.renderer import Gaussians as Gaussians
    from zoo.interfaces.renderer import Renderer as Renderer
    from zoo.models.building import build as build
    from zoo.models.exporting import export as export
    from zoo.models.folder import save as save
    from zoo.models.hub import pull as pull
    from zoo.models.hub import push as push
    from zoo.models.importing import Importer as Importer
    from zoo.models.importing import import_checkpoint as import_checkpoint
    from zoo.plugins import Plugin as Plugin
    from zoo.registry import register as register
    from zoo.restoring.whole_photo import whole_photo as whole_photo
    from zoo.scenes.reconstructing import reconstruct as reconstruct
    from zoo.scenes.rendering import render as render
    from zoo.scenes.viewing import view as view
    from zoo.slots import Slot as Slot
    from zoo.training.adapting import adapt as adapt
    from zoo.training.loop import train as train
    from zoo.training.procedure import Procedure as Procedure

_HOMES = {
    "Backbone": "interfaces.backbone",
    "Camera": "interfaces.renderer",
    "DataSource": "data.source",
    "Distance": "interfaces.loss",
    "Gaussians": "interfaces.renderer",
    "Importer": "models.importing",
    "Loss": "interfaces.loss",
    "Pipeline": "interfaces.pipeline",
    "Plugin": "plugins",
    "Prior": "interfaces.prior",
    "Procedure": "training.procedure",
    "Renderer": "interfaces.renderer",
    "Slot": "slots",
    "ZooError": "errors",
    "adapt": "training.adapting",
    "build": "models.building",
    "evaluate": "evaluation.scoring",
    "explain": "explaining",
    "export": "models.exporting",
    "import_checkpoint": "models.importing",
    "list_models": "catalogue",
    "load_plugin": "catalogue",
    "pull": "models.hub",
    "push": "models.hub",
    "reconstruct": "scenes.reconstructing",
    "register": "registry",
    "render": "scenes.rendering",
    "save": "models.folder",
    "train": "training.loop",
    "view": "scenes.viewing",
    "whole_photo": "restoring.whole_photo",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module("zoo.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'zoo' has no attribute {name!r}")
    return getattr(import_module(f"zoo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
