"""zoo fix, enhance, dehaze and demo."""

import logging
import os
import zlib
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from zoo.cli.options import DEHAZE, LOWLIGHT, MODEL_HELP, ChosenModel, Device, Overwrite, Tta
from zoo.errors import ZooError
from zoo.files import refuse_existing

if TYPE_CHECKING:
    from zoo.restoring.planning import Transfer

app = typer.Typer()
log = logging.getLogger("zoo")

SOME_FAILED, MISUSE = 1, 2


def _add_command(name: str, task: Literal["auto", "lowlight", "dehaze"], tag: str, default: str, summary: str) -> None:
    out_help = f"A folder, a file for one input, or - for standard output. Without it, NAME becomes NAME_{tag}."

    @app.command(name, help=summary)
    def restore(
        inputs: Annotated[list[str], Argument(help="Photos, videos and folders, or - for standard input.")],
        out: Annotated[str | None, Option("--out", "-o", help=out_help)] = None,
        in_place: Annotated[bool, Option("--in-place", help="Replace inputs, keeping them in zoo_originals.")] = False,
        overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier results, and nothing else.")] = False,
        model: Annotated[list[str] | None, Option("--model", "-m", help=f"{MODEL_HELP} In place of {default}.")] = None,
        strength: Annotated[float, Option(help="From 0, no change, to 1, the full effect.")] = 1.0,
        exposure: Annotated[float, Option(help="Brighter or darker, from -4 to 4 stops.")] = 0.0,
        shadows: Annotated[float, Option(help="Lift the shadows further, from 0 to 1; highlights hold.")] = 0.0,
        denoise: Annotated[float | None, Option(help="From 0, keep the grain, to 1, whatever the strength.")] = None,
        force: Annotated[bool, Option("--force", help="Treat even what looks fine.")] = False,
        suffix: Annotated[str | None, Option("--format", help="Convert photos or clips, as to jpg or mp4.")] = None,
        quality: Annotated[int, Option(min=1, max=100, help="Of JPEG, WebP, AVIF and HEIC output.")] = 95,
        strip_location: Annotated[bool, Option("--strip-location", help="Leave out where it was taken.")] = False,
        sheet: Annotated[Path | None, Option(help="Draw before and after into this picture.")] = None,
        as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each file.")] = False,
        tile: Annotated[int | None, Option(help="The side of a tile in pixels; smaller takes less memory.")] = None,
        tta: Tta = False,
        device: Device = None,
    ) -> None:
        from zoo.cli.reporting import Reporter
        from zoo.cli.streams import Streams
        from zoo.restoring.batch import restore_files
        from zoo.restoring.options import Options
        from zoo.restoring.planning import plan
        from zoo.restoring.restorer import Restorer, Settings

        with ExitStack() as stack:
            try:
                options = Options(strength, tile, tta, exposure, shadows, denoise)
                streams = stack.enter_context(closing(Streams(inputs, out, in_place)))
                reporter = stack.enter_context(closing(Reporter(as_json, streams)))
                planned = plan(streams.inputs, streams.out, tag, suffix, in_place)
                transfers = _beside_sheet(planned.transfers, sheet) if sheet else planned.transfers
                restorer = Restorer(Settings(task, tuple(model or ()), options, force, quality, strip_location, device))
            except ZooError as error:
                log.error("%s", error)
                raise typer.Exit(MISUSE) from None
            rank, transfers = _share(transfers)
            reporter.begin(len(transfers), None if rank else planned)
            for outcome in stack.enter_context(closing(restore_files(transfers, restorer, overwrite, reporter.show))):
                reporter.add(outcome)
            reporter.sum_up(list(restorer.models))
            if sheet and not rank:
                from zoo.evaluation.contact_sheet import draw_contact_sheet

                if drawn := draw_contact_sheet(sheet, reporter.outcomes):
                    log.info("%s shows %d of %d", sheet, drawn, len(transfers))
        raise typer.Exit(SOME_FAILED if any(outcome.error for outcome in reporter.outcomes) else 0)


def _beside_sheet(transfers: list["Transfer"], sheet: Path) -> list["Transfer"]:
    """Without an earlier sheet that lies among the inputs."""
    from zoo.evaluation.contact_sheet import check_sheet

    check_sheet(sheet)

    def is_sheet(path: Path) -> bool:
        return path.name == sheet.name and os.path.realpath(path) == os.path.realpath(sheet)

    transfers = [transfer for transfer in transfers if not is_sheet(transfer.source)]
    if any(is_sheet(transfer.target) for transfer in transfers):
        raise ZooError(f"{sheet} would be both the sheet and a result; choose another --sheet")
    return transfers


def _share(transfers: list["Transfer"]) -> tuple[int, list["Transfer"]]:
    """This process's rank under torchrun, and its files."""
    rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if transfers and transfers[0].in_place:  # by name, since other ranks may have changed the listing by now
        return rank, [one for one in transfers if zlib.crc32(bytes(one.source.with_suffix(""))) % ranks == rank]
    return rank, transfers[rank::ranks]


FIX_HELP = "Brighten the dark photos and videos, dehaze the hazy ones, and copy the fine ones."
_add_command("fix", "auto", "fixed", f"{LOWLIGHT} or {DEHAZE}, by its task; give it twice for both", FIX_HELP)
_add_command("enhance", "lowlight", "enhanced", LOWLIGHT, "Brighten dark photos and videos.")
_add_command("dehaze", "dehaze", "dehazed", DEHAZE, "Clear haze from photos and videos.")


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
