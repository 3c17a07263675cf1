"""The card of a model folder, generated from its recipe."""

import re
from collections.abc import Mapping
from pathlib import Path

from zoo.catalogue import DISTRIBUTION
from zoo.files import write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.models.layout import CARD_FILE
from zoo.models.licences import as_licence_name
from zoo.models.markdown import as_text, table
from zoo.recipes.description import Card, Results
from zoo.recipes.parsing import dump
from zoo.recipes.schema import Recipe

NOT_STATED = "Not stated."


def write_card(model: Backbone, recipe: Recipe, folder: Path) -> None:
    card, results = recipe.card, recipe.results
    parameters = sum(parameter.numel() for parameter in model.parameters())
    command = "dehaze" if model.task == "dehaze" else "enhance"
    needs = ", ".join(sorted({DISTRIBUTION, *recipe.requires().values()}))
    shown = dump({key: value for key, value in recipe.plain.items() if key not in ("card", "results")})
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
    sections = [
        f"---\n{dump(_metadata(model, recipe))}---",
        f"# {as_text(recipe.name)}",
        as_text(recipe.summary),
        f"{type(model).__name__}, with {parameters:,} parameters. It needs {as_text(needs)}. "
        "`MODEL` is this folder, or its Hub address `hf://user/repo`:",
        f"```sh\nzoo {command} photo.jpg -o restored.jpg -m MODEL\n```\n\n"
        '```python\nimport zoo\n\nzoo.build("MODEL").restore("photo.jpg").save("restored.jpg")\n```',
        "```sh\nzoo reconstruct SCENE --out RUN -m MODEL\n```" if recipe.scene else "",
        "## Scores",
        _scores(results),
        "## Data and terms",
        _parent(card),
        as_text(card.data) or ("" if card.terms else NOT_STATED),
        as_text(card.terms),
        "## Compute",
        as_text(results.compute) or NOT_STATED,
        "## Limits",
        as_text(card.limits) or NOT_STATED,
        "## Recipe",
        f"{fence}yaml\n{shown}{fence}",
    ]
    write_atomic(folder / CARD_FILE, "\n\n".join(filter(None, sections)) + "\n")


def _metadata(model: Backbone, recipe: Recipe) -> dict[str, object]:
    metadata: dict[str, object] = {
        "library_name": DISTRIBUTION,
        "pipeline_tag": "image-to-image",
        **_licence(recipe.card),
        "tags": ["image-restoration", model.task],
    }
    if parent := re.match(r"hf://([^@]+)", recipe.card.parent):
        metadata["base_model"] = parent[1].rstrip("/")
    results = [
        {
            "task": {"type": "image-to-image"},
            "dataset": {"name": name, "type": name},
            "metrics": [{"type": metric, "value": value} for metric, value in metrics.items()],
        }
        for name, metrics in recipe.results.scores.items()
    ]
    return metadata | ({"model-index": [{"name": recipe.name, "results": results}]} if results else {})


def _licence(card: Card) -> dict[str, str]:
    if card.license != "other":
        return {"license": card.license}
    link = {"license_link": card.license_link} if card.license_link else {}
    return {"license": "other", "license_name": as_licence_name(card.license_name)} | link


def _parent(card: Card) -> str:
    weights = card.parent_weights and f" (weights {as_text(card.parent_weights)})"
    return card.parent and f"Its training started from {as_text(card.parent)}{weights}, whose terms it inherits."


def _scores(results: Results) -> str:
    rows = results.scores | ({"validation split": results.validation} if results.validation else {})
    if not rows:
        return "Not measured."
    metrics = list(dict.fromkeys(metric for row in rows.values() for metric in row))
    cells = [
        [as_text(name), *(f"{row[metric]:.4g}" if metric in row else "" for metric in metrics)]
        for name, row in rows.items()
    ]
    paragraphs = [
        "Means over each set, in RGB on 8-bit output, with no correction from the reference.",
        table(["Set", *(as_text(metric.upper()) for metric in metrics)], cells),
        *(_leak(name, leak) for name, leak in results.leaks.items()),
    ]
    return "\n\n".join(paragraphs)


def _leak(name: str, leak: Mapping[str, float]) -> str:
    means = dict(leak)
    twins, pictures = means.pop("twins", 0), means.pop("pictures", 0)
    rest = ", ".join(f"{metric.upper()} {mean:.4g}" for metric, mean in means.items())
    count = f"{twins:g} of the {pictures:g} pictures of {name} show a scene that it trained on."
    return as_text(f"{count} Without those: {rest}." if rest else count)
