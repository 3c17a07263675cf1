"""What a file holds beside its pixels, as the bytes that it holds."""

from dataclasses import dataclass, field
from typing import NamedTuple

GAIN_MAP, DEPTH_MAP, OTHER_PICTURES = "HDR gain map", "depth map", "second picture"
CREDENTIALS = "content credentials"  # C2PA's, which sign the old pixels

Spans = list[tuple[int, int]]  # where in a file the pieces of one block lie


class Trailer(NamedTuple):
    """What follows the picture in its file, and where in that a motion photo's clip lies."""

    content: bytes = b""
    clip: tuple[int, int] | None = None


@dataclass(frozen=True)
class Metadata:
    exif: bytes = b""  # a TIFF structure
    xmp: bytes = b""
    extended_xmp: bytes = b""  # what did not fit in a JPEG's segment
    iptc: bytes = b""
    photoshop: bytes = b""  # image resources
    comments: tuple[bytes, ...] = ()
    dpi: tuple[float, float] | None = None
    icc: bytes = b""
    cicp: tuple[int, int] | None = None  # primaries and transfer
    gamma: float | None = None  # PNG's, as are the next
    chromaticities: tuple[float, ...] | None = None  # x and y of white, red, green and blue
    native: tuple[tuple[bytes, bytes], ...] = ()  # the names and contents of blocks that only this format holds
    trailer: Trailer = field(default_factory=Trailer)
    left_behind: tuple[str, ...] = ()  # what the file held that belongs to the old pixels
