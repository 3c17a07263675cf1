"""Taking properties out of an XMP packet. It is edited as text, so that every other byte stays."""

import re

from zoo.media.metadata import Metadata

PREFIX = rb"(?:[\w.-]{1,40}:)?"
REST_OF_TAG = re.compile(rb"""(?:[^<>"']|"[^"<]*"|'[^'<]*')*+>""")
VALUE = rb"""\s*=\s*(?:"[^"<]*"|'[^'<]*')"""
GAIN_MAP_PREFIX = re.compile(rb"""xmlns:([\w.-]{1,40})\s*=\s*["'][^"'<]{0,40}(?:hdr-gain-map|HDRGainMap)""")
LIST_ITEM = re.compile(rb"<rdf:li\b(?:(?!<rdf:li\b).)*?(?:</rdf:li>|(?=<rdf:li\b|</rdf:Seq>|\Z))", re.DOTALL)
DIRECTORY = rb"\w{0,9}Container\w{0,9}:Directory"
EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b"</rdf:RDF></x:xmpmeta>"
)


def without(xmp: bytes, names: bytes, filler: bytes = b"") -> bytes:
    """Without the elements and attributes whose qualified names match. A `filler` takes the place of each byte."""
    pieces, done = [], 0
    for start, end in _properties(xmp, names):
        pieces += [xmp[done:start], filler * (end - start)]
        done = end
    return b"".join([*pieces, xmp[done:]])


def refreshed(xmp: bytes, clip_offset: int | None, mime: bytes) -> bytes:
    """Without thumbnails, and announcing only what follows the new picture: a clip that many bytes on, or nothing."""
    if not xmp:
        return xmp
    prefixes = [re.escape(prefix) for prefix in GAIN_MAP_PREFIX.findall(xmp)[:8]]
    stale = [PREFIX + b"Thumbnails", rb"x[am]pGImg:image", *(rb"%s:\w+|xmlns:%s" % (p, p) for p in prefixes)]
    if clip_offset is None:
        return without(xmp, b"|".join([*stale, DIRECTORY, PREFIX + rb"(?:MotionPhoto|MicroVideo)\w*"]))
    xmp = without(xmp, b"|".join(stale))
    for start, end in _properties(xmp, DIRECTORY)[:1]:
        items = list(LIST_ITEM.finditer(xmp, start, end))
        if clip := next((item for item in items[1:] if b"video/" in item[0]), None):
            # Lengths count back from the end of the file, so those from the clip on still hold.
            primary = re.sub(rb"image/\w+", mime, items[0][0])
            primary = re.sub(rb"(:Padding(?:=[\"']|>))\d+", rb"\g<1>%d" % clip_offset, primary)
            primary = re.sub(rb"(:Length(?:=[\"']|>))\d+", rb"\g<1>0", primary)  # which is to say, its own
            between = xmp[items[0].end() : items[1].start()]
            return xmp[: items[0].start()] + primary + between + xmp[clip.start() :]
    return xmp


def with_orientation(xmp: bytes, orientation: int) -> bytes:
    return re.sub(rb"(tiff:Orientation(?:=[\"']|>))[1-8]", rb"\g<1>%d" % orientation, xmp)


def merged(metadata: Metadata) -> bytes:
    """One packet, for the formats that have no limit on its size."""
    extension = metadata.extended_xmp
    start, end = extension.find(b"<rdf:Description"), extension.rfind(b"</rdf:RDF>")
    if not 0 <= start < end:
        return metadata.xmp
    xmp = without(metadata.xmp, PREFIX + b"HasExtendedXMP")
    return xmp.replace(b"</rdf:RDF>", extension[start:end] + b"</rdf:RDF>", 1)


def announcing(guid: bytes) -> bytes:
    """A packet that says only where its extension is."""
    note = b'<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" xmpNote:HasExtendedXMP="%s"/>'
    return EMPTY.replace(b"</rdf:RDF>", note % guid + b"</rdf:RDF>")


def _properties(xmp: bytes, names: bytes) -> list[tuple[int, int]]:
    pattern, spans = re.compile(rb"<(%s)(?=[\s/>])|\s(?:%s)%s" % (names, names, VALUE)), list[tuple[int, int]]()
    while match := pattern.search(xmp, spans[-1][1] if spans else 0):
        end = match.end()
        if match[1]:
            tag = REST_OF_TAG.match(xmp, end)
            if not (tag and tag[0].endswith(b"/>")):
                tag = re.compile(rb"</%s\s*>" % re.escape(match[1])).search(xmp, end)
            end = tag.end() if tag else len(xmp)
        spans.append((match.start(), end))
    return spans
