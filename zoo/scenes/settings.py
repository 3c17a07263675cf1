"""Which model and settings a reconstruction takes: defaults, presets, and what the user changed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from zoo.errors import ZooError, unknown
from zoo.interfaces.backbone import Backbone
from zoo.models.building import find_recipe
from zoo.naming import assign
from zoo.recipes.inheritance import overridden
from zoo.recipes.schema import Recipe, load_recipe, make_recipe
from zoo.scenes.capture import Capture

MODEL_WITH_REFERENCES, MODEL_WITHOUT = "merid-gs", "swift-lowlight"
DEFAULT_RECIPE = "merid-gs-auto-exposure"  # for a model with no scene settings of its own
PRESETS: dict[str, dict[str, int]] = {
    "fast": {"pixels": 120_000, "gaussians": 20_000, "steps": 800},
    "good": {},
    "best": {"pixels": 2_100_000, "gaussians": 300_000, "steps": 8000},
}
GPU_PIXELS, GPU_STEPS, GPU_GAUSSIANS_A_GB, GPU_MOST_GAUSSIANS = 1_000_000, 15_000, 50_000, 1_000_000


def default_model(capture: Capture, recipe: str | Path | None, overrides: Mapping[str, Any]) -> str:
    """The one whose network the recipe describes; without a recipe, the better for the capture."""
    if recipe:
        ours, theirs = (load_recipe(find_recipe(name)).model.component for name in (MODEL_WITH_REFERENCES, recipe))
        return MODEL_WITH_REFERENCES if ours is theirs else MODEL_WITHOUT
    held_out = assign(capture.held_out, capture.photos).values()
    if capture.references.keys() - held_out:
        scene = scene_recipe(None, MODEL_WITH_REFERENCES, {}, overrides).scene
        if scene and scene.build().learns_from_references:
            return MODEL_WITH_REFERENCES
    return MODEL_WITHOUT


def preset_for(name: str | None, device: torch.device) -> dict[str, int]:
    """Without a name, a GPU gets as much as its memory holds with room to spare."""
    if name is None and device.type == "cuda":
        gigabytes = round(torch.cuda.get_device_properties(device).total_memory / 2**30)
        gaussians = min(GPU_GAUSSIANS_A_GB * max(gigabytes, 2), GPU_MOST_GAUSSIANS)
        return {"pixels": GPU_PIXELS, "gaussians": gaussians, "steps": GPU_STEPS}
    if name is not None and name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return PRESETS[name or "good"]


def scene_recipe(
    network: Backbone | None, recipe: str | Path | None, preset: Mapping[str, int], overrides: Mapping[str, Any]
) -> Recipe:
    """The recipe named, or the network's own, or the default; changed by the preset and then by the overrides."""
    if stray := [key for key in overrides if key.partition(".")[0] != "scene"]:
        raise ZooError(f"a scene's settings start with 'scene.'; did you mean 'scene.{stray[0].rpartition('.')[2]}'?")
    own = network.recipe if recipe is None and network and network.recipe and network.recipe.scene else None
    base = own or load_recipe(find_recipe(recipe or DEFAULT_RECIPE))
    if base.scene is None:
        raise ZooError(f"{recipe} has no 'scene' settings; start it with 'base: {MODEL_WITH_REFERENCES}'")
    return make_recipe(overridden(overridden(base.plain, {"scene": dict(preset)}), overrides))
