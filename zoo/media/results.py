"""What Python callers get back: the types that they know, whose `save` writes what the command writes."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from zoo.errors import ZooError
from zoo.files import copy_attributes, drafting, flush, write_atomic
from zoo.media.converting import carried, for_format, for_models
from zoo.media.location import blank_exif, blank_xmp
from zoo.media.picture import FORMATS, Picture
from zoo.media.pillow import to_pil
from zoo.media.writing import QUALITY, copy_picture, encode_picture, format_of

Destination = str | bytes | os.PathLike | IO[bytes]


@dataclass(frozen=True)
class Saver:
    picture: Picture
    strip_location: bool = False
    untouched: bytes | None = None  # the file, if the picture needed nothing
    attributes: os.stat_result | None = None  # of the file, so that a private photo's result is private

    @property
    def own_format(self) -> str:
        return "TIFF" if self.picture.format in ("RAW", None) else str(self.picture.format)

    def encode(self, kind: str, quality: int = QUALITY) -> bytes:
        if self.untouched and kind == self.picture.format:
            return copy_picture(self.untouched, self.strip_location)
        return encode_picture(self.picture, kind, quality, self.strip_location)

    def save(self, destination: Destination, format: str | None = None, quality: int = QUALITY) -> None:
        kind = _format_named(destination, format)
        if format and not kind:
            raise ZooError(f"the format is one of {', '.join(dict.fromkeys(FORMATS.values()))}, not {format!r}")
        if isinstance(destination, str | bytes | os.PathLike):
            path = Path(os.fsdecode(destination)).expanduser()
            self._write(path.resolve(), self.encode(kind or format_of(path), quality))
        else:
            destination.write(self.encode(kind or self.own_format, quality))

    def _write(self, path: Path, content: bytes) -> None:
        if path.exists() and not path.stat().st_size:  # a temporary file or a pipe, which its owner holds open
            path.write_bytes(content)
        elif path.exists() or self.attributes is None:
            write_atomic(path, content)
        else:
            with drafting(path, 0o600) as draft:
                draft.write_bytes(content)
                flush(draft)
                copy_attributes(self.attributes, draft)
                draft.replace(path)


class RestoredImage(Image.Image):
    """Once it is edited, or given Pillow's own options or formats, it is Pillow that saves it."""

    saver: Saver | None = None

    def save(self, fp: Any, format: str | None = None, **params: Any) -> None:
        nameless = format is None and hasattr(fp, "write")
        ours = (nameless or _format_named(fp, format)) and params.keys() <= {"quality"}
        if self.saver and ours and params.get("quality", QUALITY) in range(1, 101):
            pristine = _shown(self.saver.picture, "TIFF", self.saver.strip_location)
            if (self.mode, self.size, self.info, self.tobytes()) == (
                pristine.mode,
                pristine.size,
                pristine.info,
                pristine.tobytes(),
            ):
                return self.saver.save(fp, format, **params)
        # Without its profile the colours would be wrong.
        return super().save(fp, format, **{"icc_profile": self.info.get("icc_profile")} | params)


class RestoredArray(np.ndarray):
    """Colour of more than 8 bits, which Pillow cannot hold. An array that is computed from it is a plain one."""

    saver: Saver | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def save(self, fp: Destination, format: str | None = None, quality: int = QUALITY) -> None:
        if self.saver is None:
            raise ZooError("only the result itself can be saved, not a part or a copy of it")
        saver, stored = self.saver, for_format(self.saver.picture, None)
        if not np.array_equal(self, stored.bands()):  # edited in place
            edited = Picture.from_bands(np.asarray(self), stored.pixels.shape[2])
            picture = for_models(replace(stored, pixels=edited.pixels, alpha=edited.alpha))
            saver = replace(saver, picture=picture, untouched=None)
        saver.save(fp, format, quality)


class RestoredBytes(bytes):
    """A file in the format that came in."""

    saver: Saver

    def __reduce__(self) -> Any:
        return bytes, (bytes(self),)

    def save(self, fp: Destination, format: str | None = None, quality: int = QUALITY) -> None:
        self.saver.save(fp, format, quality)


def as_pil(picture: Picture, strip_location: bool) -> Image.Image:
    return _shown(picture, None, strip_location)


def as_image(saver: Saver) -> RestoredImage | RestoredArray:
    picture = saver.picture
    stored = picture.original or picture
    result: Any
    channels = stored.pixels.shape[2] + (stored.alpha is not None)
    if channels > 4 or (channels > 1 and stored.pixels.dtype != np.uint8):
        result = np.array(for_format(picture, None).bands()).view(RestoredArray)
    else:
        result = _shown(picture, "TIFF", saver.strip_location)  # a profile is all that Pillow knows of colour
        result.__class__ = RestoredImage
    result.saver = saver
    return result


def as_bytes(saver: Saver) -> RestoredBytes:
    result = RestoredBytes(saver.encode(saver.own_format))
    result.saver = saver
    return result


def _shown(picture: Picture, kind: str | None, strip_location: bool) -> Image.Image:
    stored = for_format(picture, kind)
    metadata = carried(replace(stored, format=""), None, 1)
    if strip_location:
        metadata = replace(metadata, exif=blank_exif(metadata.exif), xmp=blank_xmp(metadata.xmp))
    return to_pil(replace(stored, metadata=metadata))


def _format_named(destination: Destination, format: str | None) -> str | None:
    if format:
        return FORMATS.get(f".{format.lower()}")
    name = destination if isinstance(destination, str | bytes | os.PathLike) else getattr(destination, "name", "")
    return None if isinstance(name, int) else FORMATS.get(Path(os.fsdecode(name)).suffix.lower())
