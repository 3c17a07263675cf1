"""Blanking the place where a photo was taken. Every block keeps its length, so nothing else in the file moves."""

import re
from collections.abc import Callable, Iterable

from zoo.media import photoshop, xmp
from zoo.media.atoms import atoms
from zoo.media.ifd import EXIF, GPS, MAKER_NOTE, Directories, Entry
from zoo.media.metadata import Spans

PLACE_NAMES = (
    rb"(?i:GPS\w{0,40}|\w{0,20}(?:Latitude|Longt?itude|Altitude)\w{0,20}|Location\w{0,20}|Sublocation"
    rb"|City|State|ProvinceState|Country(?:Code|Name)?|WorldRegion)"
)
IPTC_PLACES = 26, 27, 90, 92, 95, 100, 101  # of record 2
GEOTIFF = 33550, 33922, 34264, 34735, 34736, 34737
EMBEDDED = {700: "xmp", 33723: "iptc", 34377: "photoshop", 52545: "unknown"}
PANASONIC = 0x67, 0x69, 0x6B, 0x6D, 0x6F, 0x80
# A maker note's first bytes, to where its directory starts and its tags that name places.
MAKER_PLACES = {b"Panasonic\0": (12, PANASONIC), b"LEICA\0\0\0": (8, PANASONIC), b"LEICA CAMERA AG": (18, PANASONIC)}


def blanked(content: bytes, blocks: Iterable[tuple[str, Spans]]) -> bytes:
    """`blocks` gives the kind of each block of the file, and where it lies."""
    result = bytearray(content)
    for kind, spans in blocks:
        block, done = BLANKERS[kind](b"".join(result[start:end] for start, end in spans)), 0
        for start, end in spans:
            size = len(result[start:end])
            result[start:end] = block[done : done + size]
            done += size
    return bytes(result)


def blank_exif(block: bytes) -> bytes:
    """Also for a whole TIFF file."""
    reader, content = Directories(block), bytearray(block)
    if not (directories := list(reader.chain())):
        return bytes(len(block))  # what cannot be read cannot be vouched for

    def erase(start: int, end: int) -> None:
        content[start:end] = bytes(len(content[start:end]))

    embedded: list[tuple[str, Spans]] = []
    for directory in directories:
        tags = reader.entries(directory)
        embedded += [(kind, [(tags[tag].start, tags[tag].end)]) for tag, kind in EMBEDDED.items() if tag in tags]
        for span in _maker_places(reader, tags):
            erase(*span)
        for entry in [*reader.below(tags.get(GPS)).values(), *(tags[tag] for tag in GEOTIFF if tag in tags)]:
            erase(entry.start, entry.end)
        if (gps := reader.number(tags.get(GPS))) > 0 and gps not in directories:
            erase(gps, reader.places(gps).stop)
        places = reader.places(directory)
        kept = [block[at : at + places.step] for at in places if reader.integer(at, 2) not in (GPS, *GEOTIFF)]
        count = len(kept).to_bytes(reader.count_size, "little" if reader.order == "<" else "big")
        old = block[directory : places.stop + reader.word]
        new = b"".join([count, *kept, block[places.stop : places.stop + reader.word]])
        content[directory : directory + len(old)] = new.ljust(len(old), b"\0")
    return blanked(bytes(content), embedded)


def blank_xmp(block: bytes) -> bytes:
    if b"<\0" in block:  # UTF-16, which no camera writes
        return b" " * len(block)
    # GImage is a whole second photo, with EXIF data of its own.
    return xmp.without(block, xmp.PREFIX + PLACE_NAMES + rb"|GImage:Data|drone-[\w-]{1,20}:\w{1,40}", b" ")


def blank_iptc(block: bytes) -> bytes:
    kept, at = [], 0
    while block[at : at + 1] == b"\x1c":
        start, size = at + 5, int.from_bytes(block[at + 3 : at + 5])
        if size & 0x8000:  # then it is the size of the size
            start += size & 0x7FFF
            size = int.from_bytes(block[at + 5 : start])
        if tuple(block[at + 1 : at + 3]) not in [(2, number) for number in IPTC_PLACES]:
            kept.append(block[at : start + size])
        at = start + size
    return b"".join(kept).ljust(len(block), b"\0")


def blank_photoshop(block: bytes) -> bytes:
    kinds = {photoshop.IPTC: "iptc", photoshop.EXIF: "exif", photoshop.XMP: "xmp"}
    found = [resource for resource in photoshop.resources(block) if resource.number in kinds]
    return blanked(block, [(kinds[resource.number], [(resource.start, resource.end)]) for resource in found])


def blank_clip(block: bytes) -> bytes:
    """Each maker keeps the place under a name of its own, but always among the user data, which becomes free space."""
    content = bytearray(block)
    level = list(atoms(block))
    for _ in range(3):
        for found in level:
            if found.name in (b"udta", b"meta", b"uuid"):
                content[found.at + 4 : found.at + 8] = b"free"
                content[found.start : found.end] = bytes(found.end - found.start)
        parents = [found for found in level if found.name in (b"moov", b"trak")]
        level = [child for parent in parents for child in atoms(block, parent.start, parent.end)]
    return bytes(content)


def is_place(keyword: bytes) -> bool:
    return bool(re.fullmatch(xmp.PREFIX + PLACE_NAMES, keyword))


def _maker_places(reader: Directories, tags: dict[int, Entry]) -> Spans:
    if not (note := reader.below(tags.get(EXIF)).get(MAKER_NOTE)):
        return []
    value, make = reader.value(note), reader.value(tags.get(271)).upper()
    if make.startswith(b"DJI"):
        return [(note.start, note.end)]
    if value.startswith(b"Nikon\0\2"):
        inner = Directories(value[10:])
        place = inner.entries(inner.first).get(0x39)
        return [(note.start + 10 + place.start, note.start + 10 + place.end)] if place else []
    known = (layout for prefix, layout in MAKER_PLACES.items() if value.startswith(prefix))
    start, numbers = next(known, (0, (0x30, 0x31) if make.startswith(b"SAMSUNG") else ()))
    entries = [entry for tag, entry in reader.entries(note.start + start).items() if tag in numbers]
    return [(entry.start, entry.end) for entry in entries if note.start <= entry.start and entry.end <= note.end]


BLANKERS: dict[str, Callable[[bytes], bytes]] = {
    "exif": blank_exif,
    "xmp": blank_xmp,
    "iptc": blank_iptc,
    "photoshop": blank_photoshop,
    "clip": blank_clip,
    "unknown": lambda block: bytes(len(block)),
}
