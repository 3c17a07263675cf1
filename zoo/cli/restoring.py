"""zoo enhance, dehaze and demo."""

import logging
import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from zoo.cli.options import DEHAZE, LOWLIGHT, ChosenModel, Device, Overwrite, Tta
from zoo.errors import ZooError
from zoo.files import refuse_existing

app = typer.Typer()
log = logging.getLogger("zoo")

COMMANDS = {"lowlight": "enhance", "dehaze": "dehaze"}


def _add_command(task: str, tag: str, default: str, summary: str) -> None:
    out_help = f"A folder, or a file for one input. Without it, NAME becomes NAME_{tag}."

    @app.command(COMMANDS[task], help=summary)
    def restore(
        inputs: Annotated[list[Path], Argument(help="Photos, videos and folders.", readable=False)],
        out: Annotated[str | None, Option("--out", "-o", help=out_help)] = None,
        model: ChosenModel = default,
        strength: Annotated[float, Option(help="From 0, no change, to 1, the full effect.")] = 1.0,
        overwrite: Overwrite = False,
        quality: Annotated[int, Option(min=1, max=100, help="Of JPEG, WebP, AVIF and HEIC output.")] = 95,
        tile: Annotated[int | None, Option(help="The side of a tile in pixels; smaller takes less memory.")] = None,
        tta: Tta = False,
        device: Device = None,
    ) -> None:
        from zoo.engines.engine import Engine
        from zoo.restoring.jobs import run_jobs
        from zoo.restoring.opening import open_engine
        from zoo.restoring.pixels import Options
        from zoo.restoring.planning import plan

        def engine() -> Engine:
            opened = open_engine(model, device)
            if opened.task != task and opened.task in COMMANDS:
                raise ZooError(f"{model} is a {opened.task} model; run it with zoo {COMMANDS[opened.task]}")
            return opened

        started = time.perf_counter()
        options, jobs = Options(strength, tile, tta), plan(inputs, out, tag, overwrite)
        if inputs == [jobs[0].source]:
            refuse_existing(jobs[0].target, overwrite)
        summary = run_jobs(jobs, engine, options, overwrite, quality)
        for job in summary.written:
            typer.echo(bytes(job.target))
        if len(jobs) > 1 or summary.existing:
            counts = len(summary.written), len(summary.existing), len(summary.failed)
            log.info("%d restored, %d already there, %d failed, in %.1f s", *counts, time.perf_counter() - started)
        raise typer.Exit(bool(summary.failed))


_add_command("lowlight", "enhanced", LOWLIGHT, "Brighten dark photos and videos.")
_add_command("dehaze", "dehazed", DEHAZE, "Clear haze from photos and videos.")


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
    from zoo.restoring.pixels import Options, restore_pixels

    names = (Path(f"demo-{number}.png" if number > 1 else "demo.png") for number in count(1))
    out = out or next(name for name in names if overwrite or not name.exists())
    refuse_existing(out, overwrite)
    before = read_picture(Path(__file__).with_name("sample.png")).rgb()
    draw_sheet(out, ["before", f"after {model}"], [[before, restore_pixels(open_engine(model), before, Options())]])
    print(out)
