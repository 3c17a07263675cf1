"""The card of a model folder, generated from its recipe."""

import re
from pathlib import Path

from zoo.catalogue import DISTRIBUTION
from zoo.files import write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.recipes.parsing import dump
from zoo.recipes.schema import Recipe

CARD_FILE = "README.md"
NOT_STATED = "Not stated."


def write_card(model: Backbone, recipe: Recipe, folder: Path) -> None:
    results = recipe.results
    parameters = sum(each.numel() for each in model.parameters())
    command = "dehaze" if model.task == "dehaze" else "enhance"
    needs = ", ".join(sorted({DISTRIBUTION, *recipe.requires().values()}))
    shown = dump({key: value for key, value in recipe.plain.items() if key not in ("card", "results")})
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
    sections = [
        f"---\n{dump(_metadata(model, recipe))}---",
        f"# {_text(recipe.name)}",
        _text(recipe.summary),
        f"{type(model).__name__}, with {parameters:,} parameters. It needs {_text(needs)}. "
        "`MODEL` is this folder, or its Hub address `hf://user/repo`:",
        f"```sh\nzoo {command} photo.jpg -o restored.jpg -m MODEL\n```\n\n"
        '```python\nimport zoo\n\nzoo.build("MODEL").restore("photo.jpg").save("restored.jpg")\n```',
        "```sh\nzoo reconstruct SCENE --out RUN -m MODEL\n```" if recipe.scene else "",
        "## Scores",
        _scores(recipe),
        "## Data and terms",
        _text(recipe.card.data) or NOT_STATED,
        _text(recipe.card.terms),
        "## Compute",
        _text(results.compute) or NOT_STATED,
        "## Limits",
        _text(recipe.card.limits) or NOT_STATED,
        "## Recipe",
        f"{fence}yaml\n{shown}{fence}",
    ]
    write_atomic(folder / CARD_FILE, "\n\n".join(filter(None, sections)) + "\n")


def _metadata(model: Backbone, recipe: Recipe) -> dict[str, object]:
    metadata: dict[str, object] = {
        "library_name": DISTRIBUTION,
        "pipeline_tag": "image-to-image",
        "license": recipe.card.license,
        "tags": ["image-restoration", model.task],
    }
    results = [
        {
            "task": {"type": "image-to-image"},
            "dataset": {"name": name, "type": name},
            "metrics": [{"type": metric, "value": value} for metric, value in metrics.items()],
        }
        for name, metrics in recipe.results.scores.items()
    ]
    return metadata | ({"model-index": [{"name": recipe.name, "results": results}]} if results else {})


def _scores(recipe: Recipe) -> str:
    rows = dict(recipe.results.scores)
    if recipe.results.validation:
        rows["validation split"] = recipe.results.validation
    if not rows:
        return "Not measured."
    metrics = list(dict.fromkeys(metric for row in rows.values() for metric in row))
    lines = [["Set", *(_text(metric.upper()) for metric in metrics)], ["---"] * (len(metrics) + 1)]
    lines += [[_text(name), *(f"{row[m]:.4g}" if m in row else "" for m in metrics)] for name, row in rows.items()]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"Means over each set, in RGB on 8-bit output, with no correction from the reference.\n\n{table}"


def _text(text: str) -> str:
    """One paragraph in which Markdown and HTML are only text."""
    escaped = re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|^[#+=-]", r"\\\g<0>", " ".join(text.split()))
    return escaped
