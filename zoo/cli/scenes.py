"""zoo reconstruct, render and view."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import Browser, Device, Overrides, Overwrite, Port
from zoo.cli.serving import serve

app = typer.Typer()

MODEL_HELP = "The 2D model that enhances the views; by default the best for the capture."
PRESET_HELP = "How long to train, and how finely: best takes up to 2 MP. Without it, good, or more on a GPU."
CAMERAS_HELP = "A transforms.json, COLMAP model, 3DGS cameras.json or nerfstudio camera path. Without it, an orbit."

SceneFile = Annotated[Path, Argument(help="A run of zoo reconstruct, or a PLY, SPZ or .splat file.")]


@app.command()
def reconstruct(
    scene: Annotated[Path, Argument(help="A video, or a folder of photos with poses if there are some.")],
    out: Annotated[Path, Option("--out", "-o", help="The run's folder.")],
    overrides: Overrides = None,
    images: Annotated[Path | None, Option(help="The folder of photos, if not low, dark or images.")] = None,
    references: Annotated[Path | None, Option(help="A folder of bright photos of some of the views.")] = None,
    poses: Annotated[Path | None, Option(help="A COLMAP model's folder, or a transforms.json.")] = None,
    model: Annotated[str | None, Option("--model", "-m", help=MODEL_HELP)] = None,
    preset: Annotated[str | None, Option(metavar="fast|good|best", help=PRESET_HELP)] = None,
    recipe: Annotated[str | None, Option(help="A recipe whose scene settings to use.")] = None,
    enhance: Annotated[bool, Option(help="Enhance the photos; skip it for a bright capture.")] = True,
    device: Device = None,
) -> None:
    """Make a bright 3D scene from a dark video or dark photos. The same command resumes a killed run."""
    from zoo.recipes.parsing import parse_overrides

    folder = zoo.reconstruct(
        scene,
        out,
        images=images,
        references=references,
        poses=poses,
        model=model,
        preset=preset,
        recipe=recipe,
        enhance=enhance,
        overrides=parse_overrides(overrides or ()),
        device=device,
    )
    print(folder)


@app.command()
def render(
    scene: SceneFile,
    out: Annotated[Path, Option("--out", "-o", help="A video, such as orbit.mp4, or a folder for PNG files.")],
    cameras: Annotated[Path | None, Option(help=CAMERAS_HELP)] = None,
    frames: Annotated[int | None, Option(help="How many pictures to draw along the path.")] = None,
    size: Annotated[str | None, Option(metavar="WIDTHxHEIGHT", help="Such as 1920x1080.")] = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw new views of a 3D scene."""
    sides = None
    if size is not None:
        if not (given := re.fullmatch(r"(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})", size.strip())):
            raise typer.BadParameter(f"give a width and a height, such as 1920x1080; not {size!r}", param_hint="--size")
        sides = int(given[1]), int(given[2])
    print(zoo.render(scene, out, cameras=cameras, frames=frames, size=sides, device=device, overwrite=overwrite))


@app.command()
def view(scene: SceneFile, port: Port = 8080, browser: Browser = True) -> None:
    """Open a 3D scene in the browser."""
    serve(f"http://127.0.0.1:{zoo.view(scene, port=port).get_port()}", browser)
