"""What phones append to a picture: a motion photo's clip, and Samsung's list of blocks."""

import re
import struct
from collections.abc import Iterator

from zoo.media.atoms import atoms
from zoo.media.metadata import Spans, Trailer

CLIP = re.compile(rb"\0\0\0[\x0c-\xff]ftyp[ -~]{4}")


def trailer_in(content: bytes, picture_end: int) -> Trailer:
    """Pictures that lie before the clip, such as a gain map, are left out."""
    clip, blocks = clip_in(content, picture_end), [start for _, start, _, _ in _samsung_blocks(content)]
    starts = [start for start in [*blocks, *(clip or ())] if start >= picture_end]
    if not starts or (not clip and b"\xff\xd8\xff" in content[min(starts) :]):
        return Trailer()
    return trailer_from(content, min(starts))


def trailer_from(content: bytes, start: int) -> Trailer:
    return Trailer(content[start:], clip_in(content[start:], 0))


def appended(content: bytes, trailer: Trailer) -> bytes:
    rest = bytearray(trailer.content)
    # Samsung's HEIC gives the clip's offset from the start of the file.
    if trailer.clip and (at := rest.find(b"mpv2", trailer.clip[1])) >= 0:
        rest[at + 4 : at + 8] = (len(content) + trailer.clip[0]).to_bytes(4)
    return content + rest


def clip_in(content: bytes, start: int) -> tuple[int, int] | None:
    if not (match := CLIP.search(content, start)):
        return None
    end = match.start()
    for found in atoms(content, end):
        if not found.name.isalnum() or found.name == b"sefd":
            break
        end = found.end
    return match.start(), end


def trailer_blocks(content: bytes, picture_end: int) -> Iterator[tuple[str, Spans]]:
    """Those that may tell where the photo was taken."""
    if clip := clip_in(content, picture_end):
        yield "clip", [clip]
    for name, _, start, end in _samsung_blocks(content):
        if not name.startswith((b"MotionPhoto", b"Image_UTC")):
            yield "unknown", [(start, end)]


def _samsung_blocks(content: bytes) -> Iterator[tuple[bytes, int, int, int]]:
    """The name and start of each, and the start and end of its value."""
    index = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    if not content.endswith(b"SEFT") or index < 0 or not content.startswith(b"SEFH", index):
        return
    for at in range(index + 12, len(content) - 19, 12)[:100]:
        back, size = struct.unpack_from("<4xII", content, at)
        if size <= back <= index:
            start = index - back
            value = min(start + 8 + int.from_bytes(content[start + 4 : start + 8], "little"), start + size)
            yield content[start + 8 : value], start, value, start + size
