"""HEIC and AVIF: pillow-heif and libvips code the pixels, and the items around them are carried over here."""

import io
import struct
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.media import exif, xmp
from zoo.media.atoms import atom, atoms
from zoo.media.items import Item, Items
from zoo.media.metadata import CREDENTIALS, DEPTH_MAP, GAIN_MAP, OTHER_PICTURES, Metadata, Spans, Trailer
from zoo.media.motion import appended, trailer_blocks, trailer_from
from zoo.media.orientation import turned_back
from zoo.media.picture import ANIMATED, Picture, Storage, check_size
from zoo.media.vips import load, to_array, to_vips
from zoo.ops.pixels import from_float

XMP_TYPE = b"application/rdf+xml"
CARRIED = b"clli", b"mdcv", b"amve", b"ndwt", b"pasp"  # HDR's mastering data, and the shape of a pixel
PICTURES = b"hvc1", b"av01", b"grid"
SRGB_CODES, UNSPECIFIED = (1, 13), (2, 2)
BT601, BT2020 = 6, 9
PROBE = np.arange(6, dtype=np.uint8).reshape(2, 3, 1)


def decode(content: bytes, least: int | None) -> Picture:
    file = Items(content)
    if b"moov" in file.top:
        raise ZooError(ANIMATED)
    if any(item.kind == b"av01" for item in file.items.values()):
        image = load("heif", content)
        bands, storage = to_array(image), Storage(bits=image.get("bits-per-sample"))
    else:
        heic = _pillow_heif().open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
        check_size(*heic.size)
        bands = np.atleast_3d(np.array(heic))
        storage = Storage(bits=heic.info["bit_depth"], subsampled=heic.info.get("chroma") == 420)
    grey = bands.shape[2] < 3 or any(found[2] & 16 for found in _of_main_picture(file, b"av1C"))
    if grey and any(found.startswith(b"nclx") and not found[10] & 128 for found in _of_main_picture(file, b"colr")):
        bands = _full_range(bands)
    orientation = _orientation([found for _, found in file.items[file.primary].properties])
    return Picture.from_bands(bands, metadata=_metadata(file), orientation=orientation, storage=storage)


def encode_avif(picture: Picture, quality: int) -> bytes:
    # The encoder has one quality for colour and alpha, and alpha must be exact.
    options = {"Q": quality, "bitdepth": _bits(picture, 12), "lossless": picture.alpha is not None}
    file = Items(to_vips(picture.bands()).heifsave_buffer(compression="av1", effort=1, keep="none", **options))
    primary, codes = file.items[file.primary], _codes(picture.metadata)
    matrix = next((found[9] for found in primary.named(b"colr") if found.startswith(b"nclx")), BT601)
    primary.properties = [link for link in primary.properties if link[1][4:8] != b"colr"]
    primary.properties.append((False, atom(b"colr", b"nclx", struct.pack(">3HB", *codes, matrix, 128))))
    if codes != SRGB_CODES:
        primary.value = _relabelled(file.value(primary), codes, matrix)
    return _described(file, picture)


def encode_heic(picture: Picture, quality: int) -> bytes:
    bands, buffer = picture.bands(), io.BytesIO()
    mode = ("L", "LA", "RGB", "RGBA")[bands.shape[2] - 1] + (";16" if bands.dtype == np.uint16 else "")
    primaries, transfer = _codes(picture.metadata)
    _pillow_heif().encode(
        mode,
        bands.shape[1::-1],
        bands.tobytes(),
        buffer,
        **({"quality": -1, "chroma": 444} if picture.alpha is not None else {"quality": quality}),
        bit_depth=_bits(picture, 10),
        enc_params={"preset": "ultrafast"},  # as exact as the default, for a tenth more bytes
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=BT2020 if primaries == BT2020 else BT601,
        full_range_flag=1,
    )
    return _described(Items(buffer.getvalue()), picture)


def blocks(content: bytes) -> Iterator[tuple[str, Spans]]:
    file = Items(content)
    for item in file.items.values():
        if item.kind == b"Exif" and item.spans:
            (start, end), *rest = item.spans
            yield "exif", [(start + _exif_start(file.value(item)), end), *rest]
        elif item.kind == b"mime":
            yield "xmp" if XMP_TYPE in item.label and b"deflate" not in item.label else "unknown", item.spans
    yield from (("unknown", [(found.start, found.end)]) for found in atoms(content) if found.name == b"uuid")
    yield from trailer_blocks(content, file.top[b"mpvd"].at if b"mpvd" in file.top else len(content))


def _pillow_heif() -> Any:
    try:
        import pillow_heif
    except ImportError:
        raise ZooError("HEIC needs the extra 'heic': pip install pillow-heif") from None
    return pillow_heif


def _codes(metadata: Metadata) -> tuple[int, int]:
    return metadata.cicp or (UNSPECIFIED if metadata.icc else SRGB_CODES)


def _bits(picture: Picture, default: int) -> int:
    return 8 if picture.pixels.dtype == np.uint8 else 12 if (picture.storage.bits or default) > 10 else 10


def _orientation(properties: list[bytes]) -> int:
    """That of `irot` and `imir`, by which the decoders turn the pixels. In HEIF, EXIF's only informs."""
    shown = PROBE
    for found in properties:
        if found[4:8] == b"irot":
            shown = np.rot90(shown, found[8] & 3)
        elif found[4:8] == b"imir":
            shown = np.flip(shown, found[8] & 1)
    return next(number for number in range(1, 9) if np.array_equal(turned_back(shown, number), PROBE))


def _turns(orientation: int) -> list[bytes]:
    mirrors = [[], [atom(b"imir", b"\0")], [atom(b"imir", b"\1")]]
    rotations = [[], *([atom(b"irot", bytes([angle]))] for angle in (1, 2, 3))]
    choices = sorted((rotation + mirror for rotation, mirror in product(rotations, mirrors)), key=len)
    return next(choice for choice in choices if _orientation(choice) == orientation)


def _of_main_picture(file: Items, name: bytes) -> list[bytes]:
    """Its properties of that name, after those that it leaves to its tiles if it is a grid."""
    tiles = [targets[0] for kind, source, targets in file.references if (kind, source) == (b"dimg", file.primary)]
    return [found for number in (*tiles, file.primary) for found in file.items[number].named(name)]


def _full_range(bands: np.ndarray) -> np.ndarray:
    """libheif widens video's range of 16 to 235 only when it converts colour, and so not for grey."""
    scale, colours = 256 ** (bands.itemsize - 1), 1 if bands.shape[2] < 3 else 3
    table = from_float((np.arange(256 * scale) / scale - 16) / 219, bands.dtype)
    return np.concatenate([table[bands[..., :colours]], bands[..., colours:]], 2)


def _exif_start(value: bytes) -> int:
    start = 4 + int.from_bytes(value[:4])
    return start + len(exif.PREFIX) * value.startswith(exif.PREFIX, start)


def _metadata(file: Items) -> Metadata:
    primary = file.items[file.primary]
    derived = [target for kind, source, targets in file.references if kind == b"dimg" for target in targets]
    colours = _of_main_picture(file, b"colr")
    nclx = [struct.unpack_from(">HH", found, 4) for found in colours if found.startswith(b"nclx")]
    others = {source for _, source, _ in file.references if source != file.primary}
    # Some writers do not say which picture their metadata is about.
    about = file.referring(b"cdsc") + [item for number, item in file.items.items() if number not in others]
    tags = next((file.value(item) for item in about if item.kind == b"Exif"), b"")
    auxiliary = b" ".join(found for item in file.items.values() for found in item.named(b"auxC"))
    aside = {*derived, *(source for kind, source, _ in file.references if kind in (b"thmb", b"auxl")), file.primary}
    left_behind = {
        GAIN_MAP: b"hdrgainmap" in auxiliary or any(item.kind == b"tmap" for item in file.items.values()),
        DEPTH_MAP: b"auxid:2" in auxiliary or b"depth" in auxiliary,
        OTHER_PICTURES: any(item.kind in PICTURES for number, item in file.items.items() if number not in aside),
        CREDENTIALS: b"uuid" in file.top and file.content.find(b"c2pa", *file.top[b"uuid"][2:]) > 0,
    }
    return Metadata(
        exif=tags[_exif_start(tags) :],
        xmp=next((file.value(item) for item in about if XMP_TYPE in item.label), b""),
        icc=next((found[4:] for found in reversed(colours) if found[:4] in (b"prof", b"rICC")), b""),
        cicp=nclx[-1] if nclx else None,
        native=tuple((name, found) for name in CARRIED for found in primary.named(name)[:1]),
        trailer=trailer_from(file.content, file.top[b"mpvd"].at) if b"mpvd" in file.top else Trailer(),
        left_behind=tuple(name for name, held in left_behind.items() if held),
    )


def _described(file: Items, picture: Picture) -> bytes:
    metadata, primary = picture.metadata, file.items[file.primary]
    added = [atom(b"colr", b"prof", metadata.icc)] * bool(metadata.icc) + [atom(*block) for block in metadata.native]
    primary.properties += [(False, found) for found in added]
    primary.properties.sort(key=lambda link: link[1][4:8] == b"clap")  # what describes comes before what transforms
    for item in (primary, *file.referring(b"auxl")):
        item.properties += [(True, turn) for turn in _turns(picture.orientation)]
    if metadata.exif:
        file.attach(Item(b"Exif", hidden=True, value=len(exif.PREFIX).to_bytes(4) + exif.PREFIX + metadata.exif))
    if metadata.xmp:
        file.attach(Item(b"mime", b"\0" + XMP_TYPE + b"\0", hidden=True, value=xmp.merged(metadata)))
    return appended(file.packed(), metadata.trailer)


def _relabelled(stream: bytes, codes: tuple[int, int], matrix: int) -> bytes:
    """libvips marks every AV1 stream as sRGB, and FFmpeg believes the stream's header over the file's."""
    start = stream.index(b"\x0a") + 2  # the sequence header follows at most a delimiter, and is short
    end = start + stream[start - 1]
    bits = "".join(f"{byte:08b}" for byte in stream[start:end]).rstrip("0")
    old, new = ("1" + "".join(f"{code:08b}" for code in (*pair, matrix)) for pair in (SRGB_CODES, codes))
    if not matrix:  # only sRGB implies full range, and in profile 2 no subsampling (AV1 5.5.2)
        new += "10" if bits.startswith("010") else "1"
    bits = new.join(bits.rsplit(old, 1))
    size = -(-len(bits) // 8)
    return stream[: start - 1] + bytes([size]) + int(bits.ljust(8 * size, "0"), 2).to_bytes(size) + stream[end:]
