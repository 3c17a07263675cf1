"""`-` for standard input and output. Decoders and muxers seek, so both pass through a private temporary folder."""

import os
import re
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

from zoo.errors import ZooError
from zoo.media.reading import read_content, suffix_of

STREAM = "-"
CLIP_MARKS = {
    ".mov": rb"....(ftypqt|moov|mdat|wide)",
    ".mp4": rb"....ftyp",
    ".webm": rb"\x1aE\xdf\xa3.{,60}webm",
    ".mkv": rb"\x1aE\xdf\xa3",
    ".avi": rb"RIFF....AVI ",
    ".flv": rb"FLV",
    ".ts": rb"(G.{187}){2}G",
    ".mts": rb"(....G.{187}){2}",
    ".mpg": rb"\x00\x00\x01\xba",
    ".wmv": rb"0&\xb2u",
}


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
    with path.open("w+b") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
        file.seek(0)
        head = file.read(400)
    # Only the whole of a TIFF tells whether it is a RAW. Of what is nothing known, the run says that it is no picture.
    suffix = suffix_of(read_content(path) if head.startswith((b"II", b"MM")) else head)
    clips = (suffix for suffix, mark in CLIP_MARKS.items() if re.match(mark, head, re.DOTALL))
    return path.rename(path.with_suffix(suffix or next(clips, ".png")))
