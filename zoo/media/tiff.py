"""TIFF: libvips reads the pixels. They are written here, on every core, after the EXIF data, which thus stays put."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np

from zoo.errors import ZooError
from zoo.media import exif, photoshop, xmp
from zoo.media.deflating import band_rows, deflated
from zoo.media.ifd import (
    BYTE,
    LONG,
    RATIONAL,
    SHORT,
    UNDEFINED,
    Directories,
    Entry,
    Field,
    Tree,
    amended,
    header,
    integers,
    packed,
)
from zoo.media.metadata import CREDENTIALS, Metadata, Spans
from zoo.media.picture import Picture, Storage
from zoo.media.threads import in_parallel
from zoo.media.vips import load, to_array

SUBFILE_TYPE, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC = 254, 256, 257, 258, 259, 262
STRIP_OFFSETS, SAMPLES, ROWS_PER_STRIP, STRIP_SIZES, PLANAR = 273, 277, 278, 279, 284
PREDICTOR, TILE_OFFSETS, TILE_SIZES, SUB_DIRECTORIES, EXTRA_SAMPLES, SAMPLE_FORMAT = 317, 324, 325, 330, 338, 339
XMP, IPTC, PHOTOSHOP, ICC, LAYERS, DNG_VERSION, C2PA = 700, 33723, 34377, 34675, 37724, 50706, 52545
# The tags that lay out the old pixels, or that are carried as blocks of their own.
LAYOUT = frozenset(
    [
        *(*range(254, 267), 273, *range(277, 282), 284, *range(288, 294), 297, 301, 317, *range(320, 348)),
        *(*range(512, 533), 32997, 32998, XMP, IPTC, PHOTOSHOP, ICC, LAYERS, C2PA, 50674, 50972),
    ]
)
MOSAICS = 32803, 34892  # photometric interpretations: a colour filter array, and linear raw
NOT_A_PAGE = 0b101  # the bits of SUBFILE_TYPE for a reduced picture and for a mask


def is_raw(content: bytes) -> bool:
    directories = _first_and_below(reader := Directories(content))
    mosaic = any(reader.number(directory.get(PHOTOMETRIC)) in MOSAICS for directory in directories)
    return mosaic or DNG_VERSION in directories[0] or content[8:10] == b"CR"


def is_cut_short(content: bytes) -> bool:
    """Whether a mosaic's strips or tiles end past the file, which LibRaw does not always notice."""
    reader = Directories(content)
    return any(
        start + size > len(content)
        for tags in _first_and_below(reader)
        if reader.number(tags.get(PHOTOMETRIC)) in MOSAICS
        for starts, sizes in ((STRIP_OFFSETS, STRIP_SIZES), (TILE_OFFSETS, TILE_SIZES))
        for start, size in zip(reader.numbers(tags.get(starts)), reader.numbers(tags.get(sizes)), strict=False)
    )


def decode(content: bytes, least: int | None) -> Picture:
    reader = Directories(content)
    pages = [reader.entries(directory) for directory in reader.chain()] or [{}]
    where, tags = _main_picture(reader, pages)
    image = load("tiff", content, unlimited=True, **where)  # libtiff's own limit on a strip or a tag is 50 MB
    bands, colours = to_array(image), 4 if image.interpretation == "cmyk" else 1 if image.bands < 3 else 3
    if image.bands > colours + 1 and EXTRA_SAMPLES not in tags:
        raise ZooError(f"{image.bands} channels are not a photo; save it as RGB")
    # An extra sample of kind 0, such as a saved selection, is no transparency.
    shown = colours + (image.bands > colours and reader.number(tags.get(EXTRA_SAMPLES), 2) != 0)
    storage = Storage(
        compressed=reader.number(tags.get(COMPRESSION), 1) != 1,
        spare=bands[..., shown:] if image.bands > shown else None,
    )
    metadata = metadata_in(reader, pages[0] | tags)
    orientation = exif.orientation_in(metadata.exif)
    return Picture.from_bands(bands[..., :shown], colours, metadata=metadata, orientation=orientation, storage=storage)


def metadata_in(reader: Directories, tags: dict[int, Entry]) -> Metadata:
    tree = reader.tree({tag: entry for tag, entry in tags.items() if tag not in LAYOUT})
    resources = reader.value(tags.get(PHOTOSHOP))
    metadata = Metadata(
        exif=header(reader.order) + packed(tree, reader.order) if tree else b"",
        xmp=reader.value(tags.get(XMP)),
        iptc=reader.value(tags.get(IPTC)) or photoshop.iptc_in(resources),
        photoshop=resources,
        icc=reader.value(tags.get(ICC)),
        left_behind=tuple(name for tag, name in ((LAYERS, "Photoshop layers"), (C2PA, CREDENTIALS)) if tag in tags),
    )
    fractions = [reader.numbers(tags.get(tag)) for tag in (exif.X_RESOLUTION, exif.Y_RESOLUTION)]
    unit = {2: 1, 3: 2.54}.get(reader.number(tags.get(exif.RESOLUTION_UNIT), 2))
    if unit and all(len(fraction) == 2 and min(fraction) > 0 for fraction in fractions):
        across, down = (min(unit * dots / length, 1e6) for dots, length in fractions)
        return replace(metadata, dpi=(across, down))
    return metadata


def encode(picture: Picture, quality: int) -> bytes:
    spare = picture.storage.spare
    bands = picture.bands() if spare is None else np.concatenate([picture.bands(), spare], 2)
    height, width, count = bands.shape
    block = exif.readable(picture.metadata.exif)
    reader, rows, compressed = Directories(block), band_rows(bands), picture.storage.compressed
    order, colours, predicted = reader.order, picture.pixels.shape[2], compressed and bands.dtype.kind != "f"

    def strip(top: int) -> bytes | memoryview:
        lines = bands[top : top + rows]
        if predicted:
            lines = np.concatenate([lines[:, :1], lines[:, 1:] - lines[:, :-1]], 1)
        lines = np.ascontiguousarray(lines, order + lines.dtype.str[1:])
        return deflated(lines) if compressed else lines.reshape(-1).view(np.uint8).data

    strips = in_parallel(strip, range(0, height, rows))
    sizes = [len(strip) for strip in strips]
    shorts = {
        BITS: [8 * bands.itemsize] * count,
        COMPRESSION: [8 if compressed else 1],
        PHOTOMETRIC: [{1: 1, 3: 2, 4: 5}[colours]],
        SAMPLES: [count],
        PLANAR: [1],
        PREDICTOR: [2] * predicted,
        EXTRA_SAMPLES: [2] * (picture.alpha is not None) + [0] * (0 if spare is None else spare.shape[2]),
        SAMPLE_FORMAT: [3] * count * (bands.dtype.kind == "f"),
    }
    fields = _described(picture.metadata, reader)
    fields |= {tag: integers(order, SHORT, values) for tag, values in shorts.items() if values}

    def head(start: int) -> bytes:
        if start + sum(sizes) >= 2**32:
            raise ZooError("it is past the 4 GiB that a TIFF holds")
        offsets = list(accumulate(sizes[:-1], initial=start))
        longs = {WIDTH: [width], HEIGHT: [height], ROWS_PER_STRIP: [rows], STRIP_OFFSETS: offsets, STRIP_SIZES: sizes}
        return amended(block, fields | {tag: integers(order, LONG, values) for tag, values in longs.items()}, LAYOUT)

    return b"".join([head(len(head(0))), *strips])


def blocks(content: bytes) -> Iterator[tuple[str, Spans]]:
    yield "exif", [(0, len(content))]


def _first_and_below(reader: Directories) -> list[dict[int, Entry]]:
    """Most RAW formats, and some TIFFs, show a preview first and keep the picture in a directory below."""
    tags = reader.entries(reader.first)
    return [tags, *map(reader.entries, reader.numbers(tags.get(SUB_DIRECTORIES))[:16])]


def _main_picture(reader: Directories, pages: list[dict[int, Entry]]) -> tuple[dict[str, int], dict[int, Entry]]:
    """libvips's options that choose it, and its tags."""

    def is_page(tags: dict[int, Entry]) -> bool:
        return not reader.number(tags.get(SUBFILE_TYPE)) & NOT_A_PAGE

    found = [({"page": number}, tags) for number, tags in enumerate(pages) if is_page(tags)]
    if len(found) > 1:
        # Not every program marks its thumbnail.
        widths = [reader.number(tags.get(WIDTH)) for _, tags in found]
        found = [page for page, width in zip(found, widths, strict=True) if width > min(max(widths) // 4, 512)]
    if len(found) > 1:
        raise ZooError(f"it is multi-page, with {len(found)} pictures; save them as separate files")
    below = _first_and_below(reader)[1:]
    found += [({"subifd": number}, tags) for number, tags in enumerate(below) if is_page(tags)]
    return found[0] if found else ({}, pages[0])


def _described(metadata: Metadata, reader: Directories) -> Tree:
    fields: Tree = {
        tag: Field(kind, block)
        for tag, kind, block in (
            (XMP, BYTE, xmp.merged(metadata)),
            (IPTC, LONG, metadata.iptc + bytes(-len(metadata.iptc) % 4)),  # the type that Photoshop gives it
            (PHOTOSHOP, BYTE, metadata.photoshop),
            (ICC, UNDEFINED, metadata.icc),
        )
        if block
    }
    if metadata.dpi and exif.X_RESOLUTION not in reader.entries(reader.first):
        for tag, dots in zip((exif.X_RESOLUTION, exif.Y_RESOLUTION), metadata.dpi, strict=True):
            fields[tag] = integers(reader.order, RATIONAL, [round(min(dots, 1e6) * 100), 100])
        fields[exif.RESOLUTION_UNIT] = integers(reader.order, SHORT, [2])
    return fields
