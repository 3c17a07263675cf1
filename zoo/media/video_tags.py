"""A clip's tags: its date, place, camera and the like."""

import os
import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zoo.media.location import blank_xmp

XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")

# What describes the old file's encoding, and would be false of the new one's.
STALE = re.compile(
    r"encoder|m(ajor_brand|inor_version)|compatible_brands|vendor_id|duration|bps|number_of_|_stat", re.I
)
LOCATION = re.compile(r"location|gps|xyz|latitude|longitude|altitude|iso6709", re.IGNORECASE)


def track_tags(holder: Any, strip_location: bool) -> dict[str, str]:
    """The tags of a clip or a stream that are to be carried over."""
    tags = {key: value for key, value in holder.metadata.items() if not STALE.match(key)}
    if not strip_location:
        return tags
    return {
        key: blank_xmp(_bytes(value)).decode(errors="surrogateescape") if key.lower() == "xmp" else value
        for key, value in tags.items()
        if not LOCATION.search(key)
    }


def append_keys(path: Path, tags: Mapping[str, str]) -> None:
    """Add QuickTime metadata keys and XMP to an MP4 or MOV file whose `moov` box comes last, as FFmpeg writes it.

    FFmpeg's own `use_metadata_tags` puts keys in `moov/udta/meta`, in place of the title and cover art. Apple's
    cameras, and QuickTime's specification, have them in `moov/meta`.
    """
    xmp = [_box(b"uuid", XMP_UUID, _bytes(value)) for key, value in tags.items() if key.lower() == "xmp"]
    tags = {key: value for key, value in tags.items() if key.lower() != "xmp"}
    keys = b"".join(_box(b"mdta", _bytes(key)) for key in tags)
    values = b"".join(
        _box(struct.pack(">I", number), _box(b"data", struct.pack(">II", 1, 0), _bytes(value)))
        for number, value in enumerate(tags.values(), 1)
    )
    handler = _box(b"hdlr", bytes(8), b"mdta", bytes(14))
    meta = _box(b"meta", handler, _box(b"keys", struct.pack(">II", 0, len(tags)), keys), _box(b"ilst", values))
    with path.open("rb+") as file:
        start = 0
        while True:
            file.seek(start)
            size, name, large = struct.unpack(">I4sQ", file.read(16))
            if name == b"moov":
                break
            start += large if size == 1 else size
        file.seek(start)
        file.write(struct.pack(">I", size + len(meta)))
        file.seek(0, os.SEEK_END)
        file.write(b"".join([meta, *xmp]))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _box(name: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)
