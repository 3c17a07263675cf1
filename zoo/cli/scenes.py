"""zoo reconstruct, render and view."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import zoo
from zoo.cli.options import Browser, Device, Overrides, Overwrite, Port
from zoo.cli.serving import serve

app = typer.Typer()

Scene = Annotated[Path, Argument(help="A run of zoo reconstruct, or a PLY file of Gaussians.")]


@app.command()
def reconstruct(
    scene: Annotated[Path, Argument(help="A folder of photos, with poses if there are some.")],
    out: Annotated[Path, Option("--out", "-o", help="The run's folder.")],
    overrides: Overrides = None,
    images: Annotated[Path | None, Option(help="The folder of photos, if not low, dark or images.")] = None,
    references: Annotated[Path | None, Option(help="A folder of bright photos of some of the views.")] = None,
    poses: Annotated[Path | None, Option(help="A COLMAP model's folder, or a transforms.json.")] = None,
    model: Annotated[str, Option("--model", "-m", help="The 2D model that enhances the views.")] = "merid-gs",
    recipe: Annotated[str | None, Option(help="A recipe whose scene settings to use.")] = None,
    enhance: Annotated[bool, Option(help="Enhance the photos; skip it for a bright capture.")] = True,
    device: Device = None,
) -> None:
    """Make a bright 3D scene from dark photos. The same command resumes a killed run."""
    from zoo.recipes.parsing import parse_overrides

    folder = zoo.reconstruct(
        scene,
        out,
        images=images,
        references=references,
        poses=poses,
        model=model,
        recipe=recipe,
        enhance=enhance,
        overrides=parse_overrides(overrides or ()),
        device=device,
    )
    print(folder)


@app.command()
def render(
    scene: Scene,
    out: Annotated[Path, Option("--out", "-o", help="A video, such as orbit.mp4, or a folder for PNG files.")],
    cameras: Annotated[Path | None, Option(help="A transforms.json or COLMAP model. Without it, an orbit.")] = None,
    frames: Annotated[int | None, Option(help="How many pictures to draw along the path.")] = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw new views of a 3D scene."""
    print(zoo.render(scene, out, cameras=cameras, frames=frames, device=device, overwrite=overwrite))


@app.command()
def view(scene: Scene, port: Port = 8080, browser: Browser = True) -> None:
    """Open a 3D scene in the browser."""
    serve(f"http://127.0.0.1:{zoo.view(scene, port=port).get_port()}", browser)
