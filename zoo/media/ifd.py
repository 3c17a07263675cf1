"""The image file directories of TIFF 6.0, which also make up EXIF data and most RAW files.

Values stay the bytes that they were: libraries that decode and rewrite them mangle text and move maker notes.
"""

import struct
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

BYTE, SHORT, LONG, RATIONAL, UNDEFINED = 1, 3, 4, 5, 7
SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8, 129: 1}
INTEGERS = {1: "B", 3: "H", 4: "I", 5: "I", 8: "h", 9: "i", 13: "I", 16: "Q", 18: "Q"}
EXIF, GPS, INTEROPERABILITY, MAKER_NOTE = 34665, 34853, 40965, 37500
MAX_ENTRIES = MAX_DIRECTORIES = 1000


class Entry(NamedTuple):
    type: int
    length: int  # in values
    start: int  # of the value
    end: int
    at: int  # the start of the entry itself


class Field(NamedTuple):
    type: int
    value: bytes
    origin: int = 0  # where the value lay, since a maker note may point into itself from the start of the file


# A tag to its field, to a directory below, or to an entry that is already packed.
Tree = dict[int, "Field | Tree | bytes"]


class Directories:
    """A reader that passes over whatever is damaged, as viewers do."""

    def __init__(self, content: bytes, order: str | None = None) -> None:
        """`order` is for a maker note, which has no header."""
        self.content = content
        self.order = order or ("<" if content.startswith(b"II") else ">")
        self.big = not order and content[:4] in (b"II+\0", b"MM\0+")
        self.word, self.count_size = (8, 8) if self.big else (4, 2)
        self.entry_size = 4 + 2 * self.word
        self.first = self.integer(self.word, self.word) if content[:2] in (b"II", b"MM") else len(content)

    def integer(self, start: int, size: int) -> int:
        return int.from_bytes(self.content[start : start + size], "little" if self.order == "<" else "big")

    def entries(self, directory: int) -> dict[int, Entry]:
        found = {}
        for at in self.places(directory):
            kind, length = self.integer(at + 2, 2), self.integer(at + 4, self.word)
            size, start = SIZES.get(kind, 0) * length, at + 4 + self.word
            if size > self.word:
                start = self.integer(start, self.word)
            if kind in SIZES and start + size <= len(self.content):
                found[self.integer(at, 2)] = Entry(kind, length, start, start + size, at)
        return found

    def places(self, directory: int) -> range:
        """Where the entries start. The range stops at the pointer to the next directory."""
        start = directory + self.count_size
        count = min(self.integer(directory, self.count_size), (len(self.content) - start) // self.entry_size)
        return range(start, start + self.entry_size * (count if 0 < count <= MAX_ENTRIES else 0), self.entry_size)

    def chain(self) -> Iterator[int]:
        seen, directory = set[int](), self.first
        while directory and directory not in seen and self.places(directory) and len(seen) < MAX_DIRECTORIES:
            yield directory
            seen.add(directory)
            directory = self.integer(self.places(directory).stop, self.word)

    def value(self, entry: Entry | None) -> bytes:
        return self.content[entry.start : entry.end] if entry else b""

    def numbers(self, entry: Entry | None) -> tuple[int, ...]:
        if not entry or entry.type not in INTEGERS:
            return ()
        count = min(entry.length * (2 if entry.type == RATIONAL else 1), MAX_ENTRIES)
        return struct.unpack_from(f"{self.order}{count}{INTEGERS[entry.type]}", self.content, entry.start)

    def number(self, entry: Entry | None, default: int = 0) -> int:
        return next(iter(self.numbers(entry)), default)

    def below(self, entry: Entry | None) -> dict[int, Entry]:
        return self.entries(directory) if (directory := self.number(entry)) > 0 else {}

    def tree(self, entries: dict[int, Entry], pointers: Collection[int] = (EXIF, GPS)) -> Tree:
        tree: Tree = {}
        room = len(self.content)  # values that overlap must not add up to more than the file
        for tag, entry in entries.items():
            if tag in pointers:
                if child := self.tree(self.below(entry), [INTEROPERABILITY] * (tag == EXIF)):
                    tree[tag] = child
            elif tag not in (EXIF, GPS, INTEROPERABILITY) and entry.type != 13 and entry.end - entry.start <= room:
                room -= entry.end - entry.start
                tree[tag] = Field(entry.type, self.value(entry), entry.start)
        return tree


def integers(order: str, kind: int, values: Sequence[int]) -> Field:
    return Field(kind, struct.pack(f"{order}{len(values)}{INTEGERS[kind]}", *values))


def header(order: str, first: int = 8) -> bytes:
    return (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(f"{order}I", first)


def packed(tree: Tree, order: str, at: int = 8) -> bytes:
    """A directory and then its values, to lie at the even offset `at`."""
    entries, values = [], bytearray()
    for tag, field in sorted(tree.items()):
        start = at + 6 + 12 * len(tree) + len(values)
        if isinstance(field, bytes):
            entries.append(field)
        elif isinstance(field, dict):
            entries.append(struct.pack(f"{order}HHII", tag, LONG, 1, start))
            values += packed(field, order, start)
        else:
            inline = len(field.value) <= 4
            place = field.value if inline else struct.pack(f"{order}I", start)
            entries.append(struct.pack(f"{order}HHI4s", tag, field.type, len(field.value) // SIZES[field.type], place))
            if not inline:
                values += _moved_note(field, order, start) if tag == MAKER_NOTE else field.value
                values += bytes(len(values) % 2)
    return b"".join([struct.pack(f"{order}H", len(tree)), *entries, bytes(4), values])


def amended(block: bytes, fields: Tree, without: Collection[int] = ()) -> bytes:
    """With a new first directory at the end, so that no value moves."""
    reader = Directories(block)
    content, tree = bytearray(block + bytes(len(block) % 2)), dict(fields)
    for tag, entry in reader.entries(reader.first).items():
        if tag in fields or tag in without:
            content[entry.start : entry.end] = bytes(entry.end - entry.start)
        else:
            tree[tag] = block[entry.at : entry.at + 12]
    return header(reader.order, len(content)) + content[8:] + packed(tree, reader.order, len(content))


def _moved_note(note: Field, order: str, start: int) -> bytes:
    """Canon's, Sony's and Panasonic's notes are directories whose offsets count from the start of the file."""
    reader, moved = Directories(note.value, order), bytearray(note.value)
    for prefix in (0, 8, 12):
        places = reader.places(prefix)
        if not places or any(reader.integer(at + 2, 2) not in SIZES for at in places[:3]):
            continue
        outer = [at + 8 for at in places if SIZES.get(reader.integer(at + 2, 2), 0) * reader.integer(at + 4, 4) > 4]
        inside = [at for at in outer if places.stop <= reader.integer(at, 4) - note.origin < len(moved)]
        if not inside or min(reader.integer(at, 4) for at in inside) - note.origin > places.stop + 64:
            continue  # its values do not follow it, so they count from somewhere else
        if note.value[-8:-4] == header(order)[:4]:  # Canon's ends with its own offset
            inside.append(len(moved) - 4)
        for at in inside:
            struct.pack_into(f"{order}I", moved, at, (reader.integer(at, 4) - note.origin + start) % 2**32)
        break
    return bytes(moved)
