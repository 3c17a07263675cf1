"""zoo demo."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from zoo.cli.options import LOWLIGHT, ChosenModel, Overwrite
from zoo.files import refuse_existing

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[Path | None, Option("--out", "-o", help="Without it, the first free name like demo.png.")] = None,
    model: ChosenModel = LOWLIGHT,
    overwrite: Overwrite = False,
) -> None:
    """Restore a sample photo, and write a before-and-after picture."""
    from itertools import count

    from zoo.evaluation.sheet import draw_sheet
    from zoo.media.reading import read_picture
    from zoo.restoring.opening import open_engine
    from zoo.restoring.options import Options
    from zoo.restoring.pixels import restore_pixels

    names = (Path(f"demo-{number}.png" if number > 1 else "demo.png") for number in count(1))
    out = out or next(name for name in names if overwrite or not name.exists())
    refuse_existing(out, overwrite)
    before = read_picture(Path(__file__).with_name("sample.png")).rgb()
    draw_sheet(out, ["before", f"after {model}"], [[before, restore_pixels(open_engine(model), before, Options())]])
    print(out)
