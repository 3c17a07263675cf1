"""zoo train, adapt and eval."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import MODEL_HELP, Device, Json, Model, Overrides, Overwrite, Tta
from zoo.cli.tables import print_table
from zoo.files import refuse_existing

app = typer.Typer()

Inputs = Annotated[Path, Option(help="The folder of dark or hazy photos.")]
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
    inputs: Inputs,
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
    models: Annotated[list[str], Argument(help=MODEL_HELP)],
    inputs: Inputs,
    targets: Annotated[Path | None, Option(help=TARGETS_HELP)] = None,
    metrics: Annotated[
        list[str] | None, Option(help="With commas: psnr, ssim, loe, de, eme, or any of pyiqa's.")
    ] = None,
    sheet: Annotated[Path | None, Option(help="A PNG to write, with the results side by side.")] = None,
    scale_to_reference: Annotated[
        bool, Option("--scale-to-reference", help="Scale each output to its reference's mean first.")
    ] = False,
    tta: Tta = False,
    device: Device = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Score one model picture by picture, or compare several."""
    if sheet:
        refuse_existing(sheet, overwrite)
    names = " ".join(metrics or ()).replace(",", " ").split()
    results = zoo.evaluate(
        models,
        inputs,
        targets,
        metrics=names,
        scale_to_reference=scale_to_reference,
        tta=tta,
        sheet=sheet,
        device=device,
    )
    if as_json:
        print(json.dumps([asdict(each) for each in results], indent=1))
        return
    names = list(results[0].mean)
    headings = [name.upper() + " (scaled to the reference)" * scale_to_reference for name in names]

    def cells(scores: dict[str, float]) -> list[str]:
        return [f"{scores[name]:.{2 if abs(scores[name]) >= 2 else 4}f}" if name in scores else "" for name in names]

    if len(results) == 1:
        rows = [*results[0].images.items(), ("mean", results[0].mean)]
        print_table(["image", *headings], [[name, *cells(scores)] for name, scores in rows])
        print()
    print_table(
        ["model", *headings, "parameters", "GFLOPs at 256x256", "ms"],
        [[e.model, *cells(e.mean), f"{e.parameters:,}", f"{e.gflops:.2f}", f"{1000 * e.seconds:.0f}"] for e in results],
    )
