"""The items of a HEIF file (ISO 23008-12), which is what HEIC and AVIF files are."""

import struct
from dataclasses import dataclass, field
from io import BytesIO

from zoo.media.atoms import Atom, atom, atoms
from zoo.media.metadata import Spans

FULL = bytes(4)  # the version and flags that open most atoms


@dataclass
class Item:
    kind: bytes
    label: bytes = b"\0"  # its name, and for the kind `mime` its content type
    hidden: bool = False
    spans: Spans = field(default_factory=list)
    value: bytes | None = None  # in place of what the spans hold
    properties: list[tuple[bool, bytes]] = field(default_factory=list)  # whether it is essential, and a whole atom

    def named(self, name: bytes) -> list[bytes]:
        return [found[8:] for _, found in self.properties if found[4:8] == name]


class Items:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.top = {found.name: found for found in atoms(content)}
        if b"meta" not in self.top:
            raise ValueError("it has no index")
        meta = self._inside(self.top[b"meta"], 4)
        parts = {found.name: found for found in meta}
        pitm = self._reader(parts[b"pitm"])
        self.primary = pitm.take(4 if pitm.version else 2)
        self.items = self._listed(parts[b"iinf"])
        self._locate(parts[b"iloc"], parts[b"idat"].start if b"idat" in parts else 0)
        self._describe(parts[b"iprp"])
        self.references = self._references(parts[b"iref"]) if b"iref" in parts else []

    def value(self, item: Item) -> bytes:
        return b"".join(self.content[start:end] for start, end in item.spans) if item.value is None else item.value

    def referring(self, name: bytes) -> list[Item]:
        """The items that stand in this relation to the primary one."""
        sources = [source for kind, source, targets in self.references if kind == name and self.primary in targets]
        return [self.items[source] for source in sources if source in self.items]

    def attach(self, item: Item) -> None:
        """Add metadata about the primary item."""
        self.items[number := max(self.items) + 1] = item
        self.references.append((b"cdsc", number, [self.primary]))

    def packed(self) -> bytes:
        """For an encoder's few items: the numbers of items and of properties are written short."""
        values = [self.value(item) for item in self.items.values()]
        properties = list(dict.fromkeys(found for item in self.items.values() for _, found in item.properties))
        count, entries, links = len(values).to_bytes(2), [], []
        for number, item in self.items.items():
            entries.append(atom(b"infe", struct.pack(">B2x?H2x4s", 2, item.hidden, number, item.kind), item.label))
            indices = bytes(128 * essential + properties.index(found) + 1 for essential, found in item.properties)
            links += [struct.pack(">HB", number, len(indices)) + indices] * bool(indices)
        references = [
            atom(kind, struct.pack(f">HH{len(targets)}H", source, len(targets), *targets))
            for kind, source, targets in self.references
        ]

        def head(start: int) -> bytes:
            places = []
            for number, value in zip(self.items, values, strict=True):
                places.append(struct.pack(">H2xHII", number, 1, start, len(value)))
                start += len(value)
            return self.content[: self.top[b"ftyp"].end] + atom(
                b"meta",
                FULL,
                atom(b"hdlr", bytes(8), b"pict", bytes(13)),
                atom(b"pitm", FULL, self.primary.to_bytes(2)),
                atom(b"iloc", FULL, b"\x44\0", count, *places),
                atom(b"iinf", FULL, count, *entries),
                atom(b"iref", FULL, *references) * bool(references),
                atom(b"iprp", atom(b"ipco", *properties), atom(b"ipma", FULL, len(links).to_bytes(4), *links)),
            )

        return head(len(head(0)) + 8) + atom(b"mdat", *values)

    def _inside(self, parent: Atom, skip: int = 0) -> list[Atom]:
        return list(atoms(self.content, parent.start + skip, parent.end))

    def _reader(self, found: Atom) -> "_Numbers":
        return _Numbers(self.content[found.start : found.end])

    def _listed(self, iinf: Atom) -> dict[int, Item]:
        items = {}
        for entry in map(self._reader, self._inside(iinf, 8 if self.content[iinf.start] else 6)):
            number, _ = entry.take(4 if entry.version > 2 else 2), entry.take(2)
            items[number] = Item(entry.read(4), entry.read(), bool(entry.flags & 1))
        return items

    def _locate(self, iloc: Atom, idat: int) -> None:
        numbers = self._reader(iloc)
        (offset, length), (base, index) = divmod(numbers.take(1), 16), divmod(numbers.take(1), 16)
        wide = 4 if numbers.version > 1 else 2
        for _ in range(numbers.take(wide)):
            item = self.items.get(numbers.take(wide), Item(b""))
            method, _ = numbers.take(2 * bool(numbers.version)), numbers.take(2)
            origin = numbers.take(base) + idat * (method == 1)
            for _ in range(numbers.take(2)):
                numbers.take(index * bool(numbers.version))
                start, size = origin + numbers.take(offset), numbers.take(length)
                item.spans.append((start, start + size if size else len(self.content)))
                if not size:
                    break
            if sum(end - start for start, end in item.spans) > len(self.content):
                raise ValueError("an item is larger than the file")

    def _describe(self, iprp: Atom) -> None:
        ipco, *associations = self._inside(iprp)
        properties = [self.content[found.at : found.end] for found in self._inside(ipco)]
        for numbers in map(self._reader, associations):
            size = 1 + (numbers.flags & 1)
            for _ in range(numbers.take(4)):
                item = self.items.get(numbers.take(4 if numbers.version else 2), Item(b""))
                links = [divmod(numbers.take(size), 2 ** (8 * size - 1)) for _ in range(numbers.take(1))]
                item.properties += [(bool(essential), properties[index - 1]) for essential, index in links if index]

    def _references(self, iref: Atom) -> list[tuple[bytes, int, list[int]]]:
        size, references = 4 if self.content[iref.start] else 2, []
        for found in self._inside(iref, 4):
            numbers = _Numbers(FULL + self.content[found.start : found.end])
            references.append((found.name, numbers.take(size), [numbers.take(size) for _ in range(numbers.take(2))]))
        return references


class _Numbers(BytesIO):
    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        if len(value := self.read(size)) < size:
            raise ValueError("its index is cut short")
        return int.from_bytes(value)
