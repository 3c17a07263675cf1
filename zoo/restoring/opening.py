"""Finding a model, and choosing the engine for it."""

from pathlib import Path

from zoo import catalogue
from zoo.engines.engine import Engine
from zoo.errors import ZooError, unknown
from zoo.models.hub import PREFIX, pull
from zoo.models.layout import WEIGHTS_FILE
from zoo.recipes.inheritance import RECIPE_FILE, locate


def model_folder(model: str | Path) -> Path:
    """The folder of a trained model, from its name, path or Hub address."""
    if isinstance(model, str):
        if model.startswith(PREFIX):
            return pull(model)
        if model in catalogue.models():
            return catalogue.models()[model]
        if model not in catalogue.recipes() and Path(model).name == model and not Path(model).expanduser().exists():
            raise unknown("model", model, catalogue.list_models())
    recipe = locate(model)
    if recipe.name != RECIPE_FILE or not recipe.with_name(WEIGHTS_FILE).is_file():
        raise ZooError(f"{model} has no trained weights: train it first")
    return recipe.parent


def open_engine(model: str | Path, device: str | None = None) -> Engine:
    """The quickest way to run a model: ONNX Runtime on the CPU if there are graphs for it, or else torch."""
    from zoo.models.graphs import open_graphs

    folder = model_folder(model)
    if device in (None, "cpu") and (engine := open_graphs(folder)):
        return engine
    from zoo.engines.torch_engine import TorchEngine, choose_device
    from zoo.models.building import build

    return TorchEngine(build(folder).to(choose_device(device)))
