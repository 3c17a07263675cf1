"""PNG (third edition): libvips reads the pixels, and they are written here, on every core."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.media import exif, photoshop, xmp
from zoo.media.deflating import band_rows, deflated
from zoo.media.metadata import CREDENTIALS, Metadata
from zoo.media.picture import ANIMATED, Picture
from zoo.media.threads import in_parallel
from zoo.media.vips import load, to_array

SIGNATURE = b"\x89PNG\r\n\x1a\n"
TEXTS = b"tEXt", b"zTXt", b"iTXt"
# Chunks that depend on the pixels, as their capital last letter says, but that hold for the restored ones too.
STILL_TRUE = b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"tIME", b"sCAL"
XMP_KEYWORD = b"XML:com.adobe.xmp"
RAW_PROFILE = b"Raw profile type "  # ImageMagick's and ExifTool's blocks, in hexadecimal
MAX_INFLATED = 2**26
UP = 2


def decode(content: bytes, least: int | None) -> Picture:
    chunks = _beside_pixels(content)
    # libvips would read the first frame without a word.
    if any(name == b"acTL" and int.from_bytes(value[:4]) > 1 for name, value in chunks):
        raise ZooError(ANIMATED)
    metadata = _metadata(chunks)
    bands = to_array(load("png", content, unlimited=True))
    return Picture.from_bands(bands, metadata=metadata, orientation=exif.orientation_in(metadata.exif))


def encode(picture: Picture, quality: int) -> bytes:
    bands = picture.bands()
    height, width, count = bands.shape
    rows = band_rows(bands)
    filtered = np.empty((height, 1 + bands[0].nbytes), np.uint8)

    def band(top: int) -> bytes:
        above = max(top - 1, 0)
        lines = np.ascontiguousarray(bands[above : top + rows], bands.dtype.newbyteorder(">"))
        lines = lines.reshape(len(lines), -1).view(np.uint8)
        filtered[top : top + rows, 0] = UP
        np.subtract(lines[1:], lines[:-1], out=filtered[above + 1 : top + rows, 1:])
        if not top:
            filtered[0, 1:] = lines[0]
        return _chunk(b"IDAT", b"\x78\x01" * (not top) + deflated(filtered[top : top + rows], bare=True))

    head = struct.pack(">IIBB3x", width, height, 8 * bands.itemsize, (0, 4, 2, 6)[count - 1])
    chunks = [_chunk(b"IHDR", head), *_described(picture.metadata), *in_parallel(band, range(0, height, rows))]
    last = b"\3\0" + zlib.adler32(filtered.data).to_bytes(4)  # an empty final block, and the checksum
    return b"".join([SIGNATURE, *chunks, _chunk(b"IDAT", last), _chunk(b"IEND", b"")])


def measure(content: bytes) -> tuple[tuple[int, int], int]:
    """The stored width and height, and the orientation."""
    return struct.unpack_from(">II", content, 16), exif.orientation_in(_metadata(_beside_pixels(content)).exif)


def without_location(content: bytes) -> bytes:
    from zoo.media.location import BLANKERS, is_place

    pieces, room = [SIGNATURE], MAX_INFLATED
    for name, start, end in _chunks(content):
        value = content[start:end]
        kind, block = _block(name, value, room)
        room -= len(block)
        if kind in BLANKERS and (blank := BLANKERS[kind](block)) != block:
            pieces.append(_block_chunk(kind, blank))
        elif name != b"caBX" and kind != "damaged" and not (name in TEXTS and is_place(value.partition(b"\0")[0])):
            pieces.append(content[start - 8 : end + 4])
    return b"".join(pieces)


def _chunks(content: bytes) -> Iterator[tuple[bytes, int, int]]:
    at, name = len(SIGNATURE), b""
    while name != b"IEND" and (end := at + 8 + int.from_bytes(content[at : at + 4])) <= len(content):
        name = content[at + 4 : at + 8]
        yield name, at + 8, end
        at = end + 4


def _beside_pixels(content: bytes) -> list[tuple[bytes, bytes]]:
    return [(name, content[start:end]) for name, start, end in _chunks(content) if name != b"IDAT"]


def _chunk(name: bytes, value: bytes) -> bytes:
    return b"".join([len(value).to_bytes(4), name, value, zlib.crc32(value, zlib.crc32(name)).to_bytes(4)])


def _inflated(stream: bytes, room: int) -> bytes:
    value = zlib.decompressobj().decompress(stream, room + 1)
    if len(value) > room:
        raise ZooError(f"its metadata is past the limit of {MAX_INFLATED // 2**20} MiB")
    return value


def _block(name: bytes, value: bytes, room: int) -> tuple[str, bytes]:
    """The field of Metadata that a chunk holds, if any, and its value."""
    if name == b"eXIf":
        return "exif", value.removeprefix(exif.PREFIX)
    keyword, _, text = value.partition(b"\0") if name in (*TEXTS, b"iCCP") else (b"", b"", b"")
    if not (name == b"iCCP" or keyword in (XMP_KEYWORD, b"Comment") or keyword.startswith(RAW_PROFILE)):
        return "", b""
    try:
        if name == b"iTXt":
            rest = text[2:].split(b"\0", 2)[-1]
            text = _inflated(rest, room) if text[:1] == b"\1" else rest
        elif name != b"tEXt":
            text = _inflated(text[1:], room)
        if name == b"iCCP" or not keyword.startswith(RAW_PROFILE):
            return "icc" if name == b"iCCP" else "xmp" if keyword == XMP_KEYWORD else "comments", text
        block = bytes.fromhex(text.split(None, 2)[-1].decode())
    except ZooError:
        raise
    except (zlib.error, ValueError, IndexError):
        return "damaged", b""
    starts = {b"8BIM": "photoshop", photoshop.PREFIX: "photoshop", b"\x1c": "iptc", b"<": "xmp", b"http:": "xmp"}
    starts |= dict.fromkeys((exif.PREFIX, b"II*\0", b"MM\0*"), "exif")
    kind = next((kind for start, kind in starts.items() if block.startswith(start)), "")
    prefixes = exif.PREFIX, photoshop.PREFIX, b"http://ns.adobe.com/xap/1.0/\0"
    return kind, next((block[len(prefix) :] for prefix in prefixes if block.startswith(prefix)), block)


def _block_chunk(kind: str, block: bytes) -> bytes:
    if kind == "exif":
        return _chunk(b"eXIf", block)
    if kind == "icc":
        return _chunk(b"iCCP", b"icc\0\0" + zlib.compress(block))
    if kind == "xmp":
        return _chunk(b"iTXt", XMP_KEYWORD + bytes(5) + block)
    text = f"\niptc\n{len(block):8}\n{block.hex(chr(10), -36)}\n"
    return _chunk(b"zTXt", RAW_PROFILE + b"iptc\0\0" + zlib.compress(text.encode()))


def _metadata(chunks: list[tuple[bytes, bytes]]) -> Metadata:
    fields: dict[str, Any] = {}
    native, comments, room = [], [], MAX_INFLATED
    for name, value in chunks:
        kind, block = _block(name, value, room)
        room -= len(block)
        if kind == "comments":
            comments.append(block)
        elif kind:
            fields.setdefault(kind, block)
        if kind in ("", "comments") and (name in STILL_TRUE or (name[:1] + name[3:]).islower()):
            native.append((name, value))
    fields.pop("damaged", None)
    fields.setdefault("iptc", photoshop.iptc_in(fields.get("photoshop", b"")))
    values = dict(chunks)
    if len(values.get(b"cICP", b"")) == 4:
        fields["cicp"] = tuple(values[b"cICP"][:2])
    if b"sRGB" not in values:
        fields["gamma"] = int.from_bytes(values.get(b"gAMA", b"")[:4]) / 1e5 or None
        if len(values.get(b"cHRM", b"")) == 32:
            fields["chromaticities"] = tuple(number / 1e5 for number in struct.unpack(">8I", values[b"cHRM"]))
    if len(density := values.get(b"pHYs", b"")) == 9 and density[8] == 1:
        fields["dpi"] = tuple(dots * 0.0254 for dots in struct.unpack(">IIx", density))
    left_behind = (CREDENTIALS,) * (b"caBX" in values)
    return Metadata(**fields, comments=tuple(comments), native=tuple(native), left_behind=left_behind)


def _described(metadata: Metadata) -> Iterator[bytes]:
    blocks = {"icc": metadata.icc, "exif": metadata.exif, "xmp": xmp.merged(metadata)}
    blocks["photoshop"] = photoshop.with_iptc(metadata)
    yield from (_block_chunk(kind, block) for kind, block in blocks.items() if block)
    yield from (_chunk(name, value) for name, value in metadata.native)
    if metadata.native:  # then the rest is among them
        return
    if metadata.dpi:
        yield _chunk(b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in metadata.dpi), 1))
    for comment in metadata.comments:
        text = comment.decode("latin-1")
        with suppress(UnicodeDecodeError):
            text = comment.decode()
        yield _chunk(b"iTXt", b"Comment" + bytes(5) + text.strip("\0").encode())
