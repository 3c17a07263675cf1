"""What a trained model says of where it came from: its parent, its terms, its compute and the scenes that it saw."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from zoo import catalogue
from zoo.interfaces.backbone import Backbone
from zoo.models.fingerprints import union
from zoo.models.folder import digest
from zoo.models.hub import PREFIX
from zoo.recipes.description import Card
from zoo.recipes.schema import Recipe


@dataclass(frozen=True)
class Parent:
    """The model that training starts from, as it was before."""

    name: str
    weights: str
    card: Card
    compute: str
    seen: bytes

    @classmethod
    def of(cls, model: Backbone, source: object = None) -> "Parent":
        """`source` is what `zoo.build` was given. It serves as the name unless it is a local path."""
        public = isinstance(source, str) and (source.startswith(PREFIX) or source in catalogue.models())
        name = str(source) if public else Path(model.recipe.name.replace("\\", "/")).name
        compute = model.recipe.results.compute or "Weights from elsewhere."
        return cls(name, digest(model), model.recipe.card, compute, model.seen)


def record_training(
    model: Backbone,
    recipe: Recipe,
    *,
    parent: Parent | None,
    seen: bytes,
    compute: str,
    validation: Mapping[str, float] | None = None,
) -> None:
    """Give a model the `recipe` and `seen` that `zoo.save` writes. Any results in `recipe` are dropped.

    seen: `fingerprint_photos` of the photos of this stage of training.
    compute: a sentence on this stage, which follows the parent's.
    """
    results = {"compute": f"{parent.compute} Then {compute}" if parent else compute}
    described: dict[str, object] = {"results": results | ({"validation": dict(validation)} if validation else {})}
    if parent:
        own = Card() if recipe.card == parent.card else recipe.card  # an adapted model's recipe is its parent's
        described["card"] = {key: text for key, text in asdict(_inherited(own, parent)).items() if text}
    model.recipe = recipe.changed({"results": None, "card": None} if parent else {"results": None}).changed(described)
    model.seen = union(seen, parent.seen if parent else b"")


def _inherited(own: Card, parent: Parent) -> Card:
    """A child may add terms and name a licence, but its parent's terms stay on its card."""
    old = parent.card
    licensed = own if own.license != "other" or own.license_name else old
    terms = [old.terms] if old.terms not in own.terms else []
    if (old_licence := _licence(old)) not in ("", _licence(licensed)):
        terms.append(f"The weights of {parent.name} are under the licence {old_licence}.")
    data = own.data or "Its last stage of training used data that is not described here."
    return Card(
        data=f"{data} Before that, as {parent.name}: {old.data}" if old.data else own.data,
        terms=" ".join([*terms, own.terms]).strip(),
        limits=own.limits or (old.limits and f"Not assessed. Those of {parent.name}: {old.limits}"),
        license=licensed.license,
        license_name=licensed.license_name,
        license_link=licensed.license_link,
        parent=parent.name,
        parent_weights=parent.weights,
    )


def _licence(card: Card) -> str:
    return card.license_name if card.license == "other" else card.license
