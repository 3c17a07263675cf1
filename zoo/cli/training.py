"""zoo train, adapt and eval."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import MODEL_HELP, Device, Json, Model, Overrides, Overwrite, Tta
from zoo.errors import ZooError
from zoo.files import refuse_existing

app = typer.Typer()

INPUTS_HELP = "The folder of dark or hazy photos."
TARGETS_HELP = "The folder of their references."


@app.command()
def train(
    recipe: Annotated[str, Argument(help="A recipe's name, or a YAML file.")],
    out: Annotated[Path, Option("--out", "-o", help="The run's folder, which ends as a model folder.")],
    overrides: Overrides = None,
) -> None:
    """Train a recipe. The same command resumes a killed run."""
    from zoo.recipes.parsing import parse_overrides

    folder = zoo.train(recipe, out, overrides=parse_overrides(overrides or ()))
    if os.environ.get("RANK", "0") == "0":
        print(folder)


@app.command()
def adapt(
    model: Model,
    inputs: Annotated[Path, Option(help=INPUTS_HELP)],
    targets: Annotated[Path, Option(help=TARGETS_HELP)],
    out: Annotated[Path, Option("--out", "-o", help="The model folder to write.")],
    steps: Annotated[int, Option(min=1)] = 800,
    overwrite: Overwrite = False,
) -> None:
    """Match a model to your camera from a few pairs."""
    refuse_existing(out, overwrite)
    print(zoo.save(zoo.adapt(model, inputs, targets, steps=steps), out, overwrite=overwrite))


@app.command("eval")
def evaluate(
    models: Annotated[list[str] | None, Argument(help=MODEL_HELP)] = None,
    inputs: Annotated[Path | None, Option(help=INPUTS_HELP)] = None,
    targets: Annotated[Path | None, Option(help=TARGETS_HELP)] = None,
    outputs: Annotated[
        list[str] | None, Option(metavar="[LABEL=]DIR", help="A folder of results that another tool wrote. Repeatable.")
    ] = None,
    benchmark: Annotated[
        list[str] | None, Option(help="With commas: lol, lol-v2, lsrw, lom, sots, hsts, or a part, as sots-indoor.")
    ] = None,
    data: Annotated[Path | None, Option(help="The folder that holds the benchmarks.")] = None,
    metrics: Annotated[
        list[str] | None, Option(help="With commas: psnr, ssim, loe, de, eme, or any of pyiqa's.")
    ] = None,
    table_format: Annotated[
        Literal["markdown", "latex", "csv"], Option("--format", case_sensitive=False, help="The table's format.")
    ] = "markdown",
    sheet: Annotated[Path | None, Option(help="A PNG to write, with the results side by side.")] = None,
    scale_to_reference: Annotated[
        bool, Option("--scale-to-reference", help="Scale each output to its reference's mean first.")
    ] = False,
    tta: Tta = False,
    device: Device = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Score one method picture by picture, or compare several."""
    from zoo.evaluation.tables import picture_table, score_table

    if sheet:
        refuse_existing(sheet, overwrite)
    results = zoo.evaluate(
        models or (),
        inputs,
        targets,
        outputs=_labelled_folders(outputs or ()),
        benchmark=_split(benchmark),
        data=data,
        metrics=_split(metrics),
        scale_to_reference=scale_to_reference,
        tta=tta,
        sheet=sheet,
        device=device,
    )
    if as_json:
        print(json.dumps([asdict(scores) for scores in results], indent=1))
        return
    if len(results) == 1 and table_format == "markdown":
        print(picture_table(results[0]), end="\n\n")
    print(score_table(results, table_format))


def _split(options: list[str] | None) -> list[str]:
    return " ".join(options or ()).replace(",", " ").split()


def _labelled_folders(options: Sequence[str]) -> dict[str, str]:
    folders = {}
    for option in options:
        label, _, folder = option.partition("=")
        if not folder or Path(option).expanduser().exists():
            label = folder = option
        if label in folders:
            raise ZooError(f"two folders of --outputs are labelled {label!r}; give each its own label")
        folders[label] = folder
    return folders
