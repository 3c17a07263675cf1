"""`-` for standard input and output. Decoders and muxers seek, so both pass through a private temporary folder."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from zoo.errors import ZooError

STREAM = "-"
CLIP_SIGNATURES = {(4, b"ftyp"): ".mp4", (0, b"\x1aE\xdf\xa3"): ".mkv", (8, b"AVI "): ".avi", (0, b"FLV"): ".flv"}


class Streams:
    """`inputs` and `out` are the command's, with files in place of `-`."""

    def __init__(self, inputs: list[str], out: str | None, in_place: bool) -> None:
        self.inputs, self.out = [Path(name) for name in inputs], out
        self.reads = STREAM in inputs
        self.writes = out == STREAM or (self.reads and out is None)
        self._folder: Path | None = None
        if "" in (*inputs, out):  # as an unset variable gives; it would mean the working folder
            raise ZooError("an input's or the output's name is empty")
        if not (self.reads or self.writes):
            return
        if len(inputs) > 1 or in_place or (not self.reads and self.inputs[0].is_dir()):
            raise ZooError("- stands for one photo or clip, so it goes with no other input, folder or --in-place")
        if (self.reads and sys.stdin.isatty()) or (self.writes and sys.stdout.isatty()):
            raise ZooError("- is the terminal here; use a pipe, < or >, or name a file")
        self._folder = Path(mkdtemp(prefix="zoo-"))
        if self.writes:
            self.out = f"{self._folder / 'out'}{os.sep}"
        if self.reads:
            try:
                self.inputs = [_spool(self._folder / "stdin")]
            except BaseException:
                self.close()
                raise

    def shown(self, text: str | Path) -> str:
        """With `-` again for the temporary files."""
        if self._folder is None:
            return str(text)
        return re.sub(rf"{re.escape(str(self._folder))}[/\\](stdin\.?\w*|out[/\\][^:]*)", STREAM, str(text))

    def send(self, result: Path) -> None:
        with result.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _spool(path: Path) -> Path:
    """Standard input as a file, with the suffix that its content calls for."""
    from zoo.media.picture import FORMATS
    from zoo.media.reading import read_picture

    with path.open("w+b") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
        file.seek(0)
        head = file.read(400)
    suffix = next((suffix for (at, mark), suffix in CLIP_SIGNATURES.items() if head.startswith(mark, at)), ".png")
    suffix = {b"qt  ": ".mov"}.get(head[8:12], ".webm" if b"webm" in head[:64] else suffix)
    suffix = ".ts" if head[::188] == b"GGG" else suffix
    with suppress(ZooError):  # a clip, or else the run says what is wrong with it
        kind = read_picture(path, least=1).format
        suffix = next((suffix for suffix, known in FORMATS.items() if known == kind), ".dng")
    return path.rename(path.with_suffix(suffix))
