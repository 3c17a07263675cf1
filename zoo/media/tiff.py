"""What libvips passes over in a TIFF: its EXIF data, and the signs that it is a camera's RAW file."""

import io
import struct
from dataclasses import replace

from PIL import Image
from PIL.ExifTags import IFD, Base

from zoo.media.picture import Picture
from zoo.media.pillow import exif_fields, info_of

DESCRIPTIVE = (Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist, Base.Copyright)
MOSAICS = (32803, 34892)  # photometric interpretations: a colour filter array, and linear raw
EXIF_PREFIX = b"Exif\0\0"


def is_raw(content: bytes) -> bool:
    tags = _tags(content)
    # Most RAW formats show a preview first, and keep the mosaic in a sub-directory.
    preview = Base.SubIFDs in tags and tags.get(Base.NewSubfileType, 0) & 1
    mosaic = tags.get(Base.PhotometricInterpretation) in MOSAICS
    return bool(Base.DNGVersion in tags or preview or mosaic or content[8:10] == b"CR")


def with_tags(picture: Picture, content: bytes) -> Picture:
    exif = _descriptive(_tags(content))
    return replace(picture, metadata=exif_fields(exif.tobytes()) | picture.metadata) if exif else picture


def add_tags(content: bytes, picture: Picture) -> bytes:
    """Append the picture's EXIF data to a classic TIFF, and a first directory that lists it too."""
    tags = Image.Exif()
    tags.load(info_of(picture).get("exif", b""))
    if not (exif := _descriptive(tags)):
        return content
    exif.endian = order = "<" if content.startswith(b"II") else ">"
    content += bytes(len(content) % 2)  # directories start on even bytes
    offsets = struct.unpack_from(f"{order}I", content, 4)[0], len(content)
    content += exif.tobytes(len(content))[len(EXIF_PREFIX) + 8 :]
    content += bytes(len(content) % 2)
    entries = {}
    for offset in offsets:
        for index in range(struct.unpack_from(f"{order}H", content, offset)[0]):
            tag, rest = struct.unpack_from(f"{order}H10s", content, offset + 2 + 12 * index)
            entries[tag] = struct.pack(f"{order}H10s", tag, rest)
    directory = struct.pack(f"{order}H", len(entries)) + b"".join(entries[tag] for tag in sorted(entries))
    return b"".join([content[:4], struct.pack(f"{order}I", len(content)), content[8:], directory, bytes(4)])


def _tags(content: bytes) -> Image.Exif:
    file, tags = io.BytesIO(content), Image.Exif()
    tags.bigtiff = b"+" in content[2:4]
    tags.endian = "<" if content.startswith(b"II") else ">"
    (offset,) = struct.unpack_from(tags.endian + ("8xQ" if tags.bigtiff else "4xI"), content)
    tags.load_from_fp(file, offset)
    return tags


def _descriptive(tags: Image.Exif) -> Image.Exif:
    """The tags that tell of the photo, without those that lay out its file."""
    exif = Image.Exif()
    exif.update({tag: tags[tag] for tag in DESCRIPTIVE if tag in tags})
    for directory in (IFD.Exif, IFD.GPSInfo):
        if entries := {tag: each for tag, each in tags.get_ifd(directory).items() if tag != IFD.Interop}:
            exif[directory] = entries
    return exif
