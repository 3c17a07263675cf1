"""What a recipe holds. docs/recipes.md describes each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from zoo import plugins
from zoo.catalogue import list_models
from zoo.data import folders, mixture, synthetic  # noqa: F401 - they register sources
from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.framing import Augment
from zoo.interfaces.loss import Loss
from zoo.interfaces.pipeline import Pipeline
from zoo.interfaces.prior import Prior
from zoo.interfaces.procedure import Paired, Procedure
from zoo.interfaces.slots import Count, Natural, NonNegative, Positive, Share, Slot, Steps, Weighted, slots_in
from zoo.interfaces.source import DataSource
from zoo.recipes.checking import check
from zoo.recipes.description import Card, Results
from zoo.recipes.inheritance import RECIPE_FILE, locate, merge, overridden, resolve

FORMAT = 1
Decay = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True)
class Train:
    procedure: Slot[Procedure] = Slot(Paired)
    init: str | None = None
    steps: Steps | None = None
    epochs: Positive | None = None
    minutes: Positive | None = None
    batch: Count = 8
    accumulate: Count = 1
    optimizer: Literal["adam", "adamw", "soap"] = "adam"
    lr: Positive = 1e-3
    rates: dict[str, NonNegative] = field(default_factory=dict)
    betas: tuple[Decay, Decay] = (0.9, 0.999)
    weight_decay: NonNegative = 0.0
    clip: Positive | None = None
    schedule: Literal["cosine", "linear"] = "cosine"
    warmup: Share = 0.0
    hold: Share = 0.0
    final_lr: NonNegative = 0.0
    ema: Decay = 0.0
    keep: Literal["best", "last"] = "best"
    checks: Count = 10
    checkpoint_minutes: NonNegative = 1.0
    precision: Literal["auto", "fp32", "fp16", "bf16"] = "auto"
    compile: bool = False
    workers: Natural = 0
    seed: Natural = 0


@dataclass
class Recipe:
    model: Slot[Backbone]
    name: str = "model"
    summary: str = ""
    task: str | None = None
    head: Slot[Prior] | None = None
    gates: list[str] = field(default_factory=list)
    data: Slot[DataSource] | None = None
    augment: Augment = field(default_factory=Augment)
    losses: dict[str, Weighted[Loss]] = field(default_factory=dict)
    train: Train = field(default_factory=Train)
    scene: Slot[Pipeline] | None = None
    card: Card = field(default_factory=Card)
    results: Results = field(default_factory=Results)
    # The same as data alone, without local paths: what a model folder holds.
    plain: dict[str, Any] = field(init=False, default_factory=dict)

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """A copy with `changes` merged in, and without local paths."""
        return make_recipe(merge(self.plain, dict(changes)))

    def requires(self) -> dict[str, str]:
        """The plugins that its components come from, and the distribution of each."""
        slots = slots_in([self.model, self.head, self.data, self.losses, self.train.procedure, self.scene])
        owners = (plugins.owner(slot.component) for slot in slots)
        return dict(sorted({owner.name: owner.distribution for owner in owners if owner}.items()))


def load_recipe(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A registered recipe, a YAML file or a model folder's recipe, resolved and checked."""
    return make_recipe(overridden(resolve(locate(source)), overrides))


def load_untrained(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """As `load_recipe`, without what a model folder says of its own weights."""
    path = locate(source)
    data = resolve(path)
    if path.name == RECIPE_FILE:
        data = {key: value for key, value in data.items() if key not in ("card", "results")}
    return make_recipe(overridden(data, overrides))


def make_recipe(data: Mapping[str, Any]) -> Recipe:
    data = dict(data)
    if (version := data.pop("format", FORMAT)) != FORMAT:
        raise ZooError(f"this model has format {version!r:.20}, and this zoo reads {FORMAT}; upgrade the zoo")
    requires = check(data.pop("requires", {}), dict[str, str], "requires").value
    try:
        recipe, plain = check(data, Recipe, "")
    except ZooError as error:
        present = {plugin.name for plugin in plugins.installed()}
        if missing := [f"{name!r} (from {dist})" for name, dist in requires.items() if name not in present]:
            raise ZooError(
                f"this model needs the plugin {' and '.join(missing)}; install it first, or give its file with --plugin"
            ) from error
        raise
    init = recipe.train.init
    if init and not init.startswith("hf://") and init not in list_models():
        del plain["train"]["init"]  # a local path
    recipe.plain = plain
    return recipe
