"""zoo explain and ui."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import LOWLIGHT, Browser, ChosenModel, Overwrite, Port
from zoo.cli.serving import serve
from zoo.errors import ZooError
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
    from zoo.explaining import draw_explanation
    from zoo.media.picture import Picture
    from zoo.media.writing import write_picture

    out = out or photo.parent / f"{photo.stem}_explained.png"
    if out.exists() and photo.exists() and out.samefile(photo):
        raise ZooError(f"{out} is the photo itself; choose another -o")
    refuse_existing(out, overwrite)
    write_picture(Picture(draw_explanation(zoo.explain(model, photo))), out)
    print(out)


@app.command()
def ui(
    model: Annotated[
        str | None, Option("--model", "-m", help="The model to start with; without it, zoo fix's choice.")
    ] = None,
    port: Port = 7860,
    browser: Browser = True,
) -> None:
    """Open a page to fix photos and clips. They stay on this machine."""
    from zoo.page.server import open_page

    with open_page(model, port) as address:
        serve(address, browser)
