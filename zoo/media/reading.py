"""Reading a picture whole, or refusing it by name. Everything in the zoo reads pictures here."""

import io
import struct
from dataclasses import replace
from pathlib import Path

import pyvips

from zoo.errors import ZooError
from zoo.media.picture import RAW_SUFFIXES, Picture, check_size
from zoo.media.vips import from_vips, vips_errors

MAX_BYTES = 4 * 2**30
RAW = "camera RAW is not read; develop it to a 16-bit TIFF first"
DAMAGED = "it is damaged or cut short"
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def read_picture(path: Path, least: int | None = None) -> Picture:
    """The format is told from the content, so a PNG named `.jpg` is read."""
    try:
        if path.suffix.lower() in RAW_SUFFIXES:
            raise ZooError(RAW)
        if not path.is_file():
            raise ZooError("there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise ZooError(f"it is past the limit of {MAX_BYTES // 2**30} GiB")
        # Bytes, since libvips reads brackets in a file's name as options.
        return decode_picture(path.read_bytes(), least)
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    except OSError as error:
        raise ZooError(f"{path}: {error.strerror or f'{DAMAGED} ({error})'}") from None
    except (SyntaxError, EOFError, ValueError, RuntimeError, struct.error) as error:  # from Pillow and libheif
        raise ZooError(f"{path}: {DAMAGED} ({' '.join(str(error).split())})") from None


def decode_picture(content: bytes, least: int | None = None) -> Picture:
    picture = _decode(content)
    camera = str([picture.metadata.get(f"exif-{tag}", (0, ""))[1] for tag in ("ifd0-Model", "ifd2-FocalLength")])
    return replace(picture, format="JPEG" if content.startswith(b"\xff\xd8") else "PNG", camera=camera)


def _decode(content: bytes) -> Picture:
    if not content:
        raise ZooError("the file is empty")
    brands = content[8 : int.from_bytes(content[:4])] if content[4:8] == b"ftyp" else b""
    if content.startswith(b"\xff\xd8\xff"):
        return _with_vips("jpegload_buffer", content)
    if content.startswith(b"\x89PNG"):
        _refuse_animated_png(content)
        return _with_vips("pngload_buffer", content)
    if content.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        from zoo.media.tiff import is_raw, with_tags

        if is_raw(content):
            raise ZooError(RAW)
        return with_tags(_with_vips("tiffload_buffer", content), content)
    if content[8:12] == b"WEBP":
        return _with_vips("webpload_buffer", content, lossless=b"VP8L" in _webp_chunks(content))
    if b"avis" in brands:
        raise ZooError("it is animated; save its frames as separate files, or as a video")
    if b"avif" in brands:
        return _with_vips("heifload_buffer", content)
    if content.startswith(b"BM") or brands.startswith(HEIC_BRANDS):
        from zoo.media.pillow import decode_bmp, decode_heic

        return decode_heic(content) if brands else decode_bmp(content)
    raise ZooError("it is not a JPEG, PNG, TIFF, WebP, AVIF, BMP or HEIC picture")


def _with_vips(loader: str, content: bytes, lossless: bool = False) -> Picture:
    with vips_errors(DAMAGED):
        image = getattr(pyvips.Image, loader)(content, access="sequential", fail_on="error")
        if (pages := image.get_n_pages()) > 1:
            raise ZooError(f"it is animated or multi-page, with {pages} pictures; save them as separate files")
        check_size(image.width, image.height)
        return from_vips(image, lossless)


def _refuse_animated_png(content: bytes) -> None:
    # libvips reads an animated PNG's first frame without a word.
    file = io.BytesIO(content)
    file.seek(8)
    while len(header := file.read(8)) == 8 and header[4:] != b"IDAT":
        if header[4:] == b"acTL" and int.from_bytes(content[file.tell() : file.tell() + 4]) > 1:
            raise ZooError("it is animated; save its frames as separate files, or as a video")
        file.seek(int.from_bytes(header[:4]) + 4, io.SEEK_CUR)


def _webp_chunks(content: bytes) -> set[bytes]:
    names, offset = set(), 12
    while offset + 8 <= len(content):
        name, size = struct.unpack_from("<4sI", content, offset)
        names.add(name)
        offset += 8 + size + size % 2
    return names
