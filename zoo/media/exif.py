"""Reading and amending EXIF data where it lies."""

from zoo.media.ifd import EXIF, INTEROPERABILITY, SHORT, Directories, Field, amended, header, integers, packed

PREFIX = b"Exif\0\0"
MAKE, MODEL, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 271, 272, 274, 282, 283, 296
FOCAL_LENGTH, COLOUR_SPACE = 37386, 40961
PREVIEWS = (513, 514), (273, 279)  # the tags of the offsets and lengths of a JPEG, and of strips


def orientation_in(exif: bytes) -> int:
    reader = Directories(exif)
    orientation = reader.number(reader.entries(reader.first).get(ORIENTATION))
    return orientation if 1 <= orientation <= 8 else 1


def camera_in(exif: bytes) -> str:
    reader = Directories(exif)
    tags = reader.entries(reader.first)
    numerator, denominator, *_ = *reader.numbers(reader.below(tags.get(EXIF)).get(FOCAL_LENGTH)), 0, 0
    model = reader.value(tags.get(MODEL)).strip(b"\0 ").decode(errors="replace")
    return f"{model} {numerator / denominator:g} mm" if denominator else model


def is_adobe_rgb(exif: bytes) -> bool:
    """Cameras embed no profile for it, but mark the file as DCF 2.0 says."""
    if b"R03" not in exif:
        return False
    reader = Directories(exif)
    tags = reader.below(reader.entries(reader.first).get(EXIF))
    index = reader.value(reader.below(tags.get(INTEROPERABILITY)).get(1))
    return reader.number(tags.get(COLOUR_SPACE)) != 1 and index.startswith(b"R03")


def with_orientation(exif: bytes, orientation: int) -> bytes:
    if orientation_in(exif) == orientation:
        return exif
    exif = readable(exif)
    reader = Directories(exif)
    field = integers(reader.order, SHORT, [orientation])
    entry = reader.entries(reader.first).get(ORIENTATION)
    if entry and (entry.type, entry.length) == (SHORT, 1):
        return exif[: entry.start] + field.value + exif[entry.end :]
    return amended(exif, {ORIENTATION: field})


def readable(exif: bytes) -> bytes:
    """Itself, or an empty block to add to."""
    reader = Directories(exif)
    return exif if reader.entries(reader.first) else header("<") + packed({}, "<")


def without_thumbnail(exif: bytes) -> bytes:
    reader = Directories(exif)
    first, *later = list(reader.chain()) or [0]
    if not later:
        return exif
    content, pointer, tags = bytearray(exif), reader.places(first).stop, reader.entries(later[0])
    content[pointer : pointer + 4] = bytes(4)
    for offsets, lengths in PREVIEWS:
        start, length = reader.number(tags.get(offsets)), sum(reader.numbers(tags.get(lengths)))
        if start > pointer and (offsets == 273 or exif.startswith(b"\xff\xd8", start)):
            at_end = start + length >= len(content)
            content[start : start + length] = b"" if at_end else bytes(length)
    return bytes(content)


def within(exif: bytes, limit: int) -> bytes:
    """Without its largest values, such as a RAW file's maker note, until it fits."""
    if len(exif) <= limit:
        return exif
    reader = Directories(exif)
    tree = reader.tree(reader.entries(reader.first))
    directories = [tree, *(child for child in tree.values() if isinstance(child, dict))]
    fields = [(len(f.value), tag, tags) for tags in directories for tag, f in tags.items() if isinstance(f, Field)]
    excess = 8 + len(packed(tree, reader.order)) - limit
    for size, tag, tags in sorted(fields, key=lambda field: -field[0]):
        if excess > 0:
            excess -= size
            del tags[tag]
    return header(reader.order) + packed(tree, reader.order)
