"""zoo fix, enhance and dehaze.

Unlike the other commands they are parsed by argparse: starting typer takes a third of the time for a fine photo.
"""

import logging
import os
import signal
import sys
import zlib
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, NoReturn

from zoo.errors import ZooError

if TYPE_CHECKING:
    from zoo.restoring.planning import Transfer

log = logging.getLogger("zoo")

SOME_FAILED, MISUSE = 1, 2


class Command(NamedTuple):
    task: Literal["auto", "lowlight", "dehaze"]
    tag: str
    summary: str


PHOTO_COMMANDS = {
    "fix": Command("auto", "fixed", "Brighten what is dark, dehaze what is hazy, and copy what is fine."),
    "enhance": Command("lowlight", "enhanced", "Brighten dark photos and videos."),
    "dehaze": Command("dehaze", "dehazed", "Clear haze from photos and videos."),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ZooError(f"{message}; see {self.prog} --help")


def _parse(name: str, words: list[str]) -> Namespace:
    task, tag, summary = PHOTO_COMMANDS[name]
    parser = _Parser(f"zoo {name}", "%(prog)s INPUT... [-o OUT] [OPTIONS]", summary, allow_abbrev=False)
    parser.epilog = f"The exit status is {SOME_FAILED} if any file failed, and {MISUSE} for misuse."
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help="photos, videos and folders; - is standard input")

    add = parser.add_argument_group("output").add_argument
    add("-o", "--out", help=f"a folder, a file for one input, or -; without it, NAME becomes NAME_{tag}")
    add("--in-place", action="store_true", help="replace the inputs, and keep them in zoo_originals")
    add("--overwrite", action="store_true", help="replace the zoo's earlier results, and nothing else")
    add("--format", help="convert the photos, as to jpg, or the videos, as to mp4")
    add("--quality", type=int, default=95, help="of JPEG, WebP, AVIF and HEIC, from 1 to 100; 95 by default")
    add("--strip-location", action="store_true", help="leave out where it was taken")
    add("--sheet", type=Path, metavar="FILE", help="draw before and after into this picture")
    add("--json", action="store_true", help="print a line of JSON for each file")

    add = parser.add_argument_group("look").add_argument
    add("--strength", type=float, default=1.0, help="from 0, no change, to 1, the full effect and the default")
    add("--exposure", type=float, default=0.0, metavar="STOPS", help="darker or brighter, from -4 to 4")
    add("--shadows", type=float, default=0.0, help="lift the shadows further, from 0 to 1; highlights hold")
    add("--denoise", type=float, help="from 0, which keeps the grain, to 1, whatever the strength")
    add("--force", action="store_true", help="treat even what looks fine")

    add = parser.add_argument_group("model").add_argument
    twice = ", in place of the default for its task; give it twice for both" if task == "auto" else ""
    add("-m", "--model", action="append", default=[], help=f"a name from zoo list, a folder or hf://user/repo{twice}")
    add("--tile", type=int, help="the side of a tile in pixels; smaller takes less memory")
    add("--tta", action="store_true", help="average over eight flips and turns, at eight times the cost")
    add("--device", help="a torch device, such as cpu, cuda or mps")

    end = words.index("--") if "--" in words else len(words)  # which parse_intermixed_args would lose
    asked = parser.parse_intermixed_args(words[:end])
    asked.inputs += words[end + 1 :]
    if not asked.inputs:
        parser.error("name a photo, a video or a folder")
    if not 1 <= asked.quality <= 100:
        parser.error(f"quality is from 1 to 100, not {asked.quality}")
    return asked


def run_photo_command(name: str, words: list[str]) -> int:
    """Returns the exit status."""
    with ExitStack() as stack:
        try:
            asked, command = _parse(name, words), PHOTO_COMMANDS[name]
            _unwind_when_killed(stack)
            if not (asked.model or asked.device):  # torch may share OpenBLAS
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, against the model's

            from zoo.cli.reporting import Reporter
            from zoo.cli.streams import Streams
            from zoo.restoring.batch import restore_files
            from zoo.restoring.options import Options
            from zoo.restoring.planning import plan
            from zoo.restoring.restorer import Restorer, Settings

            options = Options(asked.strength, asked.tile, asked.tta, asked.exposure, asked.shadows, asked.denoise)
            streams = stack.enter_context(closing(Streams(asked.inputs, asked.out, asked.in_place)))
            reporter = stack.enter_context(closing(Reporter(asked.json, streams)))
            planned = plan(streams.inputs, streams.out, command.tag, asked.format, asked.in_place)
            transfers = _beside_sheet(planned.transfers, asked.sheet) if asked.sheet else planned.transfers
            rest = asked.force, asked.quality, asked.strip_location, asked.device
            restorer = Restorer(Settings(command.task, tuple(asked.model), options, *rest))
        except ZooError as error:
            log.error("%s", error)
            return MISUSE
        rank, transfers = _share(transfers)
        reporter.begin(len(transfers), None if rank else planned)
        for outcome in stack.enter_context(closing(restore_files(transfers, restorer, asked.overwrite, reporter.show))):
            reporter.add(outcome)
        reporter.sum_up(list(restorer.models))
        if asked.sheet and not rank:
            from zoo.evaluation.contact_sheet import draw_contact_sheet

            if drawn := draw_contact_sheet(asked.sheet, reporter.outcomes):
                log.info("%s shows %d of %d", asked.sheet, drawn, len(transfers))
    return SOME_FAILED if any(outcome.error for outcome in reporter.outcomes) else 0


def _unwind_when_killed(stack: ExitStack) -> None:
    """So that a polite kill, or a closed terminal, leaves no draft and no temporary file."""
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores one
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
            stack.callback(signal.signal, number, signal.SIG_DFL)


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
        return rank, [transfer for transfer in transfers if zlib.crc32(bytes(transfer.source)) % ranks == rank]
    return rank, transfers[rank::ranks]
