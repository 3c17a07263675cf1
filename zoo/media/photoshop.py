"""Photoshop's image resources, which are also where a JPEG keeps its IPTC data."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from zoo.media.metadata import Metadata

PREFIX = b"Photoshop 3.0\0"
IPTC, EXIF, XMP = 0x404, 0x422, 0x424
THUMBNAILS = 0x409, 0x40C


class Resource(NamedTuple):
    number: int
    at: int
    start: int  # of its value
    end: int


def resources(block: bytes) -> Iterator[Resource]:
    at = 0
    while at + 12 <= len(block) and block[at : at + 4].isalnum():
        start = at + 10 + (block[at + 6] + 2) // 2 * 2  # past a name that is padded to an even length
        end = min(start + int.from_bytes(block[start - 4 : start]), len(block))
        yield Resource(int.from_bytes(block[at + 4 : at + 6]), at, start, end)
        at = end + (end - start) % 2


def iptc_in(block: bytes) -> bytes:
    return next((block[found.start : found.end] for found in resources(block) if found.number == IPTC), b"")


def without_thumbnails(block: bytes) -> bytes:
    kept = (block[found.at : found.end] for found in resources(block) if found.number not in THUMBNAILS)
    return b"".join(resource + bytes(len(resource) % 2) for resource in kept)


def with_iptc(metadata: Metadata) -> bytes:
    block, iptc = metadata.photoshop, metadata.iptc
    if not iptc or iptc_in(block):
        return block
    return block + struct.pack(">4sHHI", b"8BIM", IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
