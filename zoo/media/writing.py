"""Writing a picture in the format that its name says, keeping all that the format can hold."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.media.converting import carried, for_format, retyped, turned
from zoo.media.orientation import turned_back
from zoo.media.picture import FORMATS, HEIF_FORMATS, Picture, codec
from zoo.media.reading import format_in
from zoo.media.vips import problems_as
from zoo.ops.pixels import peak

QUALITY = 95


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise ZooError(f"{path}: end the name in .jpg, .png, .tif, .webp, .avif, .bmp or .heic")
    return FORMATS[path.suffix.lower()]


def write_picture(picture: Picture, path: Path, quality: int = QUALITY, strip_location: bool = False) -> None:
    kind = format_of(path)
    try:
        content = encode_picture(picture, kind, quality, strip_location)
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    write_atomic(path, content)


def encode_picture(picture: Picture, kind: str, quality: int = QUALITY, strip_location: bool = False) -> bytes:
    """`kind` is a value of FORMATS."""
    if kind == "JPEG" and picture.alpha is not None:
        if picture.alpha.min() < peak(picture.alpha.dtype):
            raise ZooError("JPEG cannot hold the picture's transparency; write a .png")
        picture = replace(picture, alpha=None)
    with problems_as(f"it cannot be written as {kind}"):
        stored = for_format(picture, kind)
        if kind != "BMP":  # which has no way to say how it is turned
            stored = replace(turned(stored, turned_back), metadata=carried(stored, kind, stored.orientation))
        encode = getattr(codec(kind), f"encode_{kind.lower()}" if kind in HEIF_FORMATS else "encode")
        return copy_picture(encode(stored, quality), strip_location)


def copy_picture(content: bytes, strip_location: bool = False) -> bytes:
    """The same file, or the same without its location: the pixels are not coded again."""
    if not strip_location or (kind := format_in(content)) == "BMP":
        return content
    if kind in (None, "RAW"):
        raise ZooError("the location can be stripped only from a JPEG, PNG, TIFF, WebP, AVIF or HEIC picture")
    from zoo.media.location import blanked

    with problems_as("its metadata is too damaged to strip the location from"):
        return codec(kind).without_location(content) if kind == "PNG" else blanked(content, codec(kind).blocks(content))


def dropped(picture: Picture, kind: str) -> list[str]:
    """What the picture's file held, and one of this kind with new pixels will not."""
    metadata = picture.metadata
    lost = {
        "motion clip": metadata.trailer.clip and not carried(picture, kind, picture.orientation).trailer.clip,
        "metadata": kind == "BMP" and (metadata.exif or metadata.xmp or metadata.iptc),
        "IPTC data": metadata.iptc and kind in ("WebP", *HEIF_FORMATS),
        "comment": metadata.comments and kind not in ("JPEG", "PNG"),
        "largest EXIF values": kind == "JPEG" and len(metadata.exif) > 65527,
        "extra channels": picture.storage.spare is not None and kind != "TIFF",
    }
    return [*metadata.left_behind, *(name for name, is_lost in lost.items() if is_lost)]


def plain(picture: Picture, dtype: Any) -> Picture:
    """What the picture shows, as plain sRGB of another type."""
    return Picture(retyped(picture.pixels, dtype), None if picture.alpha is None else retyped(picture.alpha, dtype))
