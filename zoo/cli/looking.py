"""zoo explain and ui."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import LOWLIGHT, Browser, ChosenModel, Overwrite, Port
from zoo.cli.serving import serve
from zoo.files import refuse_existing

app = typer.Typer()


@app.command()
def explain(
    photo: Annotated[Path, Argument(help="A photo.")],
    model: ChosenModel = LOWLIGHT,
    out: Annotated[Path | None, Option("--out", "-o", help="Without it, NAME_explained.png beside the photo.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw the maps that a model makes of a photo on its way to the result."""
    from zoo.evaluation.sheet import draw_grid

    out = out or photo.parent / f"{photo.stem}_explained.png"
    refuse_existing(out, overwrite)
    pictures = zoo.explain(model, photo)
    draw_grid(out, pictures, across=3 if len(pictures) <= 6 else 4)
    print(out)


@app.command()
def ui(model: ChosenModel = LOWLIGHT, port: Port = 7860, browser: Browser = True) -> None:
    """Open a page to try the models on your photos. They stay on this machine."""
    from zoo.page import open_page

    with open_page(model, port) as address:
        serve(address, browser)
