"""zoo list, show, push, push-all, pull, import and export."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import Json, Model, Overrides, Overwrite
from zoo.cli.tables import print_table

app = typer.Typer()

Address = Annotated[str, Argument(help="user/repo, with @revision if you like.")]
Public = Annotated[bool, Option("--public", help="Make a new repository public.")]


@app.command("list")
def list_models(
    everything: Annotated[bool, Option("--all", help="List the ablations and mixes too.")] = False,
    components: Annotated[bool, Option("--components", help="List what recipes can name instead.")] = False,
    as_json: Json = False,
) -> None:
    """List the models and recipes."""
    from zoo.listing import list_components, list_recipes

    rows = list_components() if components else list_recipes(variants=everything)
    if as_json:
        print(json.dumps(rows, indent=1))
    elif rows:
        words: dict[object, str] = {True: "yes", False: "no"}
        print_table(list(rows[0]), [[words.get(cell, cell) for cell in row.values()] for row in rows])


@app.command()
def show(model: Model, overrides: Overrides = None) -> None:
    """Print a model's or a recipe's YAML, with its bases and overrides merged in."""
    from zoo.models.building import count_parameters, find_recipe, trained_or_recipe
    from zoo.recipes.parsing import dump, parse_overrides
    from zoo.recipes.schema import load_recipe

    recipe = load_recipe(find_recipe(trained_or_recipe(model)), parse_overrides(overrides or ()))
    print(f"# {count_parameters(recipe):,} parameters")
    print(dump(recipe.plain), end="")


@app.command()
def push(
    model: Model,
    address: Address,
    public: Public = False,
) -> None:
    """Publish a model on the Hugging Face Hub. A new repository is private."""
    print(zoo.push(model, address, public=public))


@app.command("push-all")
def push_all(account: Annotated[str, Argument(help="A user or an organisation.")], public: Public = False) -> None:
    """Publish every model that ships with the zoo, each as ACCOUNT/NAME."""
    from zoo.catalogue import shipped_models

    for name in shipped_models():
        print(zoo.push(name, f"{account}/{name}", public=public), flush=True)


@app.command()
def pull(
    address: Address,
    out: Annotated[Path | None, Option("--out", "-o", help="A folder to copy it to.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Fetch a model from the Hub into its cache, for use offline."""
    print(zoo.pull(address, out, overwrite=overwrite))


@app.command("import")
def import_checkpoint(
    checkpoint: Annotated[Path, Argument(help="A checkpoint, as .pth or .safetensors.")],
    out: Annotated[Path, Option("--out", "-o", help="The model folder to write.")],
    overrides: Overrides = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a published checkpoint into a model folder: GLFS, Retinexformer, NAFNet, or any restorer of spandrel's."""
    from zoo.recipes.parsing import parse_overrides

    print(zoo.import_checkpoint(checkpoint, out, overrides=parse_overrides(overrides or ()), overwrite=overwrite))


@app.command()
def export(
    model: Model,
    out: Annotated[Path, Option("--out", "-o", help="The .onnx file to write.")],
    tile: Annotated[bool, Option("--tile", help="Write the graph for one tile of a photo.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a model as an ONNX graph of free height and width."""
    print(zoo.export(model, out, tile=tile, overwrite=overwrite))
