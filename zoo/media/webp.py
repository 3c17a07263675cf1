"""WebP (RFC 9649): libvips codes the pixels, and the chunks around them are carried over here."""

import struct
from collections.abc import Iterator

from zoo.errors import ZooError
from zoo.media import exif, xmp
from zoo.media.metadata import Metadata, Spans
from zoo.media.picture import ANIMATED, Picture, Storage
from zoo.media.vips import load, to_array, to_vips


def decode(content: bytes, least: int | None) -> Picture:
    image = load("webp", content)
    if image.get_n_pages() > 1:
        raise ZooError(ANIMATED)
    chunks = {name: content[start:end] for name, start, end in _chunks(content)}
    tags = chunks.get(b"EXIF", b"").removeprefix(exif.PREFIX)
    metadata = Metadata(tags, chunks.get(b"XMP ", b""), icc=chunks.get(b"ICCP", b""))
    storage = Storage(lossless=b"VP8L" in chunks)
    return Picture.from_bands(
        to_array(image), metadata=metadata, orientation=exif.orientation_in(tags), storage=storage
    )


def encode(picture: Picture, quality: int) -> bytes:
    image, metadata = to_vips(picture.bands()), picture.metadata
    bare = image.webpsave_buffer(Q=quality, lossless=picture.storage.lossless, exact=True, effort=2, keep="none")
    coded = {name: bare[start:end] for name, start, end in _chunks(bare) if name in (b"ALPH", b"VP8 ", b"VP8L")}
    chunks = {b"ICCP": metadata.icc, **coded, b"EXIF": metadata.exif, b"XMP ": xmp.merged(metadata)}
    flags = sum(bit for name, bit in ((b"ICCP", 32), (b"EXIF", 8), (b"XMP ", 4)) if chunks[name])
    if not flags:
        return bare
    size = b"".join((side - 1).to_bytes(3, "little") for side in (image.width, image.height))
    chunks = {b"VP8X": struct.pack("<I", flags + 16 * (picture.alpha is not None)) + size, **chunks}
    return _chunk(b"RIFF", b"WEBP" + b"".join(_chunk(name, value) for name, value in chunks.items() if value))


def blocks(content: bytes) -> Iterator[tuple[str, Spans]]:
    for name, start, end in _chunks(content):
        if kind := {b"EXIF": "exif", b"XMP ": "xmp", b"C2PA": "unknown"}.get(name):
            yield kind, [(start + len(exif.PREFIX) * content.startswith(exif.PREFIX, start), end)]


def _chunks(content: bytes) -> Iterator[tuple[bytes, int, int]]:
    at = 12
    while at + 8 <= len(content):
        name, size = struct.unpack_from("<4sI", content, at)
        yield name, at + 8, at + 8 + size
        at += 8 + size + size % 2


def _chunk(name: bytes, value: bytes) -> bytes:
    return struct.pack("<4sI", name, len(value)) + value + bytes(len(value) % 2)
