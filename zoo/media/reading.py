"""Reading a picture whole, or refusing it by name. Everything in the zoo reads pictures here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from zoo.errors import ZooError
from zoo.media.converting import for_models, turned
from zoo.media.orientation import upright
from zoo.media.picture import FORMATS, HEIF_FORMATS, RAW_SUFFIXES, Picture, codec
from zoo.media.vips import problems_as

MAX_BYTES = 4 * 2**30
DAMAGED = "it is damaged or cut short"
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
RAW_STARTS = (b"FUJIFILM", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"\0MRM", b"FOVb", b"II\x1a\0\0\0HEAPCCDR")


def read_picture(path: Path, least: int | None = None) -> Picture:
    """The format is told from the content, so a PNG named `.jpg` is read.

    least: allows a quicker, smaller picture whose shorter side is at least this, for looking at and not for writing.
    """
    return decode_picture(read_content(path), least, path)


def picture_size(path: Path) -> tuple[int, int]:
    """The width and height of the upright picture; for a JPEG or a PNG, without decoding it."""
    content = read_content(path)
    if (kind := format_in(content)) not in ("JPEG", "PNG"):
        height, width = decode_picture(content, path=path).pixels.shape[:2]
        return width, height
    with _naming(path), problems_as(DAMAGED):
        (width, height), orientation = codec(kind).measure(content)
    return (height, width) if orientation > 4 else (width, height)


def read_content(path: Path) -> bytes:
    with _naming(path):
        if not path.is_file():
            raise ZooError("there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise ZooError(f"it is past the limit of {MAX_BYTES // 2**30} GiB")
        return path.read_bytes()


def decode_picture(content: bytes, least: int | None = None, path: Path | None = None) -> Picture:
    """`path` names the file in errors, and tells a RAW file that has no mark of its own."""
    with _naming(path), problems_as(DAMAGED):
        if not content:
            raise ZooError("the file is empty")
        kind = format_in(content)
        if kind in (None, "TIFF") and path and path.suffix.lower() in RAW_SUFFIXES:
            kind = "RAW"
        if kind is None:
            raise ZooError("it is not a JPEG, PNG, TIFF, WebP, AVIF, BMP, HEIC or camera RAW picture")
        stored = replace(codec(kind).decode(content, least), format=kind)
        return for_models(stored if kind in HEIF_FORMATS else turned(stored, upright))  # libheif turns it itself


def format_in(content: bytes) -> str | None:
    brands = content[8 : min(int.from_bytes(content[:4]), 256)] if content[4:8] == b"ftyp" else b""
    if content.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if content.startswith(b"\x89PNG"):
        return "PNG"
    if content.startswith(RAW_STARTS) or brands.startswith(b"crx "):
        return "RAW"
    if content.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "RAW" if codec("TIFF").is_raw(content) else "TIFF"
    if content[8:12] == b"WEBP":
        return "WebP"
    if b"avif" in brands or b"avis" in brands:
        return "AVIF"
    return "HEIC" if brands.startswith(HEIC_BRANDS) else "BMP" if content.startswith(b"BM") else None


def suffix_of(content: bytes) -> str | None:
    """A suffix for a picture that has no name."""
    kind = format_in(content)
    return ".raw" if kind == "RAW" else next((suffix for suffix in FORMATS if FORMATS[suffix] == kind), None)


@contextmanager
def _naming(path: Path | None) -> Iterator[None]:
    name = f"{path}: " if path else ""
    try:
        yield
    except ZooError as error:
        raise ZooError(f"{name}{error}") from None
    except OSError as error:
        raise ZooError(f"{name}{error.strerror}") from None
