"""JPEG: libvips codes the pixels, and the segments around them are carried over here."""

import re
import struct
from collections.abc import Iterator
from hashlib import md5
from itertools import islice
from typing import NamedTuple

from zoo.media import exif, photoshop, xmp
from zoo.media.metadata import CREDENTIALS, DEPTH_MAP, GAIN_MAP, OTHER_PICTURES, Metadata, Spans
from zoo.media.motion import appended, trailer_blocks, trailer_in
from zoo.media.picture import Picture, Storage
from zoo.media.threads import THREADS, in_parallel
from zoo.media.vips import load, to_array, to_vips

SOI, EOI = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP13, APP14, COMMENT, SCAN, RESTARTS = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE, 0xDA, 0xDD
FRAMES = 0xC0, 0xC1, 0xC2, 0xC9, 0xCA
XMP, EXTENSION, ICC = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0", b"ICC_PROFILE\0"
ROOM = 65533  # in a segment
KINDS = {  # a marker and a prefix, to what the segment holds
    (APP0, b"JFIF\0"): "jfif",
    (APP1, b"Exif\0"): "exif",
    (APP1, XMP): "xmp",
    (APP1, EXTENSION): "extension",
    (APP2, ICC): "icc",
    (APP2, b"MPF\0"): "index",
    (APP2, b"urn:iso:std:iso:ts:21496"): "gain map",
    (APP2, b"AROT"): "gain map",
    (0xEA, b"AROT"): "gain map",
    (0xEB, b"JP"): "credentials",
    (0xEC, b"Ducky"): "harmless",
    (APP13, photoshop.PREFIX): "photoshop",
    (APP14, b"Adobe"): "coding",
    (COMMENT, b""): "comment",
}
HEADERS = {"exif": 6, "xmp": len(XMP), "extension": len(EXTENSION) + 40, "icc": 14, "photoshop": 14}
MARKER = re.compile(rb"\xff[^\0\xff]")
# Long enough not to occur by chance in a clip: the start, then a segment that names itself or a quantisation table.
PICTURE_START = re.compile(rb"\xff\xd8\xff(?:[\xe0-\xe2]..(?:JFIF|Exif|http|MPF\0|urn:)|\xdb\0[\x43\x84]\0)", re.DOTALL)
MAX_PICTURES = 100
PARALLEL_PIXELS = 2**20


class Segment(NamedTuple):
    marker: int
    kind: str
    start: int  # of its content
    end: int


def decode(content: bytes, least: int | None) -> Picture:
    segments = list(_segments(content))
    frame = _frame(content, segments)
    side = min(int.from_bytes(frame[1:3]), int.from_bytes(frame[3:5]))
    shrink = next((factor for factor in (8, 4, 2) if least and side // factor >= least), 1)
    if (end := _picture_end(content, segments)) is None:
        # If only the marker is missing, libjpeg has nothing to warn of once it is there.
        image = load("jpeg", content.removesuffix(b"\xff") + EOI, fail_on="warning", shrink=shrink)
    else:
        image = load("jpeg", content, shrink=shrink)
    metadata = _metadata(content, segments, end or len(content))
    storage = Storage(subsampled=frame[5:6] == b"\3" and frame[7:8] == b"\x22")
    return Picture(to_array(image), None, metadata, exif.orientation_in(metadata.exif), storage=storage)


def encode(picture: Picture, quality: int) -> bytes:
    return appended(b"".join([SOI, *_header(picture.metadata), *_coded(picture, quality)]), picture.metadata.trailer)


def measure(content: bytes) -> tuple[tuple[int, int], int]:
    """The stored width and height, and the orientation."""
    height, width = struct.unpack_from(">xHH", _frame(content, list(_segments(content))))
    return (width, height), exif.orientation_in(exif_in(content, 0))


def exif_in(content: bytes, at: int) -> bytes:
    """That of the JPEG that starts there."""
    return next((content[start:end] for start, end in _spans(content, list(_segments(content, at)), "exif")), b"")


def blocks(content: bytes) -> Iterator[tuple[str, Spans]]:
    """Those that may tell where the photo was taken, in the picture and in any that follow it."""
    end = _picture_end(content, list(_segments(content))) or len(content)
    later = [match.start() for match in islice(PICTURE_START.finditer(content, end), MAX_PICTURES)]
    known = list(trailer_blocks(content, end))
    yield from known if known or later or content.endswith(b"SEFT") else [("unknown", [(end, len(content))])]
    for at in [0, *later]:
        segments = list(_segments(content, at))
        for found in segments:
            if found.kind in ("exif", "xmp"):
                yield found.kind, [(found.start + HEADERS[found.kind], found.end)]
            elif found.kind in ("unknown", "credentials"):
                yield "unknown", [(found.start, found.end)]
        yield "xmp", _spans(content, segments, "extension")
        yield "photoshop", _spans(content, segments, "photoshop")


def _segments(content: bytes, at: int = 0) -> Iterator[Segment]:
    """Up to and with the header of the first scan."""
    at += 2
    while match := MARKER.search(content, at):
        marker, start = match[0][1], match.end() + 2
        at = min(start + max(int.from_bytes(content[start - 2 : start]) - 2, 0), len(content))
        kinds = (kind for (code, prefix), kind in KINDS.items() if code == marker and content.startswith(prefix, start))
        yield Segment(marker, next(kinds, "unknown" if marker >= APP0 else ""), start, at)
        if marker == SCAN:
            return


def _frame(content: bytes, segments: list[Segment]) -> bytes:
    return next((content[found.start : found.end] for found in segments if found.marker in FRAMES), b"")


def _picture_end(content: bytes, segments: list[Segment]) -> int | None:
    at = content.find(EOI, segments[-1].end) if segments else -1
    return at + 2 if at >= 0 else None


def _spans(content: bytes, segments: list[Segment], kind: str) -> Spans:
    """The pieces of a block that may take several segments, in their order."""
    spans = [(found.start + HEADERS[kind], found.end) for found in segments if found.kind == kind]
    place = {"extension": slice(-4, None), "icc": slice(-2, -1)}.get(kind, slice(0))
    return sorted(spans, key=lambda span: content[span[0] - 4 : span[0]][place])


def _metadata(content: bytes, segments: list[Segment], end: int) -> Metadata:
    def pieces(kind: str) -> list[bytes]:
        return [content[start:stop] for start, stop in _spans(content, segments, kind)]

    def whole(*kinds: str) -> list[tuple[bytes, bytes]]:
        return [(bytes([found.marker]), content[found.start : found.end]) for found in segments if found.kind in kinds]

    jfif = [(marker, value[:12] + b"\0\0") for marker, value in whole("jfif")[:1] if len(value) >= 12]  # no thumbnail
    unit, *density = struct.unpack(">7xBHH2x", jfif[0][1]) if jfif else (0,)
    # A maker's block that holds a picture holds a preview, which may go on through the segments after it.
    previews = {marker for marker, value in whole("unknown") if SOI + b"\xff" in value or value.startswith(b"JFXX")}
    resources, packet = b"".join(pieces("photoshop")), next(iter(pieces("xmp")), b"")
    gain_map = bool(whole("gain map") or xmp.GAIN_MAP_PREFIX.search(packet) or content.find(b"HDRGainMap", end) > 0)
    stereo = any(b"\0\2\0\2" in value or b"\2\0\2\0" in value for _, value in whole("index"))
    left_behind = {
        GAIN_MAP: gain_map and end < len(content),
        DEPTH_MAP: b'Semantic="Depth"' in packet or content.find(b"DepthMap", end) > 0,
        OTHER_PICTURES: stereo and not gain_map,
        CREDENTIALS: bool(whole("credentials")),
    }
    return Metadata(
        exif=next(iter(pieces("exif")), b""),
        xmp=packet,
        extended_xmp=b"".join(pieces("extension")),
        iptc=photoshop.iptc_in(resources),
        photoshop=resources,
        comments=tuple(value for _, value in whole("comment")),
        dpi=(density[0] * 2.54 ** (unit - 1), density[1] * 2.54 ** (unit - 1)) if unit in (1, 2) else None,
        icc=b"".join(pieces("icc")),
        native=(*jfif, *(block for block in whole("unknown", "harmless") if block[0] not in previews)),
        trailer=trailer_in(content, end),
        left_behind=tuple(name for name, held in left_behind.items() if held),
    )


def _header(metadata: Metadata) -> Iterator[bytes]:
    jfif = [value for _, value in metadata.native if value.startswith(b"JFIF\0")]
    if not jfif and (metadata.dpi or not metadata.exif):
        density = [min(round(dots), 65535) or 1 for dots in metadata.dpi or (1, 1)]
        jfif = [struct.pack(">5sHBHH2x", b"JFIF", 0x101, bool(metadata.dpi), *density)]
    yield from (_segment(APP0, value) for value in jfif)
    if metadata.exif:
        yield _segment(APP1, exif.PREFIX + exif.within(metadata.exif, ROOM - len(exif.PREFIX)))
    packet, extension = metadata.xmp, metadata.extended_xmp
    if len(XMP + packet) > ROOM:
        packet, extension = xmp.announcing(b"0" * 32), packet
    guid = md5(extension, usedforsecurity=False).hexdigest().upper().encode()
    if packet:
        packet = re.sub(rb"(HasExtendedXMP(?:=[\"']|>))\w{32}", rb"\g<1>" + guid, packet) if extension else packet
        yield _segment(APP1, XMP + packet)
    for start, piece in _cut(extension, "extension"):
        yield _segment(APP1, EXTENSION + guid + struct.pack(">II", len(extension), start) + piece)
    profile = _cut(metadata.icc, "icc")
    for number, (_, piece) in enumerate(profile, 1):
        yield _segment(APP2, ICC + bytes([number, len(profile)]) + piece)
    for _, piece in _cut(photoshop.with_iptc(metadata), "photoshop"):
        yield _segment(APP13, photoshop.PREFIX + piece)
    yield from (_segment(marker[0], value) for marker, value in metadata.native if value not in jfif)
    yield from (_segment(COMMENT, piece) for comment in metadata.comments for _, piece in _cut(comment, "comment"))


def _cut(block: bytes, kind: str) -> list[tuple[int, bytes]]:
    size = ROOM - HEADERS.get(kind, 0)
    return [(start, block[start : start + size]) for start in range(0, len(block), size)]


def _segment(marker: int, value: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(value) + 2) + value


def _coded(picture: Picture, quality: int) -> Iterator[bytes]:
    """The tables and the scan. A large picture is coded in bands, one to a core, which restart markers join."""
    height, width, channels = picture.pixels.shape
    subsampled = channels == 3 and (picture.storage.subsampled or quality < 90)
    side = 16 if subsampled else 8  # of a coding unit
    across, rows = -(-width // side), height
    if height * width > PARALLEL_PIXELS and height <= 65500:
        rows = side * min(-(-height // (2 * THREADS * side)), 65535 // across)

    def band(top: int) -> bytes:
        image = to_vips(picture.pixels[top : top + rows], cmyk=channels == 4)
        return image.jpegsave_buffer(Q=quality, subsample_mode="on" if subsampled else "off", keep="none")

    bands = in_parallel(band, range(0, height, rows))
    *tables, scan = _segments(bands[0])
    for found in tables:
        value = bands[0][found.start : found.end]
        if found.kind in ("", "coding"):
            yield _segment(
                found.marker, value[:1] + height.to_bytes(2) + value[3:] if found.marker in FRAMES else value
            )
    if len(bands) > 1:
        yield _segment(RESTARTS, (across * rows // side).to_bytes(2))
    yield _segment(SCAN, bands[0][scan.start : scan.end])
    for number, coded in enumerate(bands):
        yield coded[scan.end : -2]
        yield bytes([0xFF, 0xD0 + number % 8]) if number + 1 < len(bands) else EOI
