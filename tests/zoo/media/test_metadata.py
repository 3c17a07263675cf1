"""Blocks are made and read back by Pillow, tifffile, PyAV and an XML parser."""

import struct
from hashlib import md5
from io import BytesIO
from xml.etree import ElementTree

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base
from samples import dark

from zoo.media.reading import decode_picture
from zoo.media.writing import copy_picture, dropped, encode_picture

pillow_heif.register_heif_opener()
CREDIT = "© 2020 Zoë Exämple".encode()
FORMATS = {"JPEG": "JPEG", "PNG": "PNG", "TIFF": "TIFF", "WebP": "WEBP", "AVIF": "AVIF", "HEIC": "HEIF"}
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpGImg": "http://ns.adobe.com/xap/1.0/g/img/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
}
GAIN_MAP = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"'


def packet(attributes="", elements=""):
    names = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    description = f'<rdf:Description xmp:Rating="4" {attributes}>{elements}</rdf:Description>'
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {names}>{description}</rdf:RDF></x:xmpmeta>'.encode()


def directory(**lengths):
    mimes = {name: "video/mp4" if name == "MotionPhoto" else "image/jpeg" for name in lengths}
    items = "".join(
        f'<rdf:li><Container:Item Item:Mime="{mimes[name]}" Item:Semantic="{name}" Item:Length="{length}"/></rdf:li>'
        for name, length in lengths.items()
    )
    return f"<Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory>"


def saved(kind="JPEG", seed=0, **options):
    Image.fromarray(dark(32, 32, seed) * 5).save(file := BytesIO(), FORMATS[kind], **options)
    return file.getvalue()


def with_segments(content, *segments):
    packed = (struct.pack(">BBH", 255, marker, len(value) + 2) + value for marker, value in segments)
    return content[:2] + b"".join(packed) + content[2:]


def iptc(**values):
    numbers = {"keyword": 25, "city": 90}
    return b"".join(struct.pack(">BBBH", 28, 2, numbers[name], len(text)) + text for name, text in values.items())


def photoshop(*resources):
    blocks = (
        struct.pack(">4sHHI", b"8BIM", n, 0, len(value)) + value + bytes(len(value) % 2) for n, value in resources
    )
    return 0xED, b"Photoshop 3.0\0" + b"".join(blocks)


def exif(note=b"", **first):
    tags = Image.Exif()
    tags.update({Base[name]: value for name, value in {"Copyright": CREDIT, "Rating": 4, **first}.items()})
    tags[IFD.Exif] = {Base.LensModel: "Lens"} | ({Base.MakerNote: note} if note else {})
    tags[IFD.GPSInfo] = {GPS.GPSLatitude: (48.0, 51.0, 29.0), GPS.GPSAreaInformation: b"Secret lane"}
    return tags.tobytes()


def with_panasonic_note():
    """Its offsets count from the start of the EXIF data, so it breaks if it is moved."""
    size = 12 + 2 + 24 + 24
    start = exif(b"?" * size).index(b"?" * size) - 6 + size - 24
    entries = struct.pack(">HHHIIHHII", 2, 0x51, 2, 12, start, 0x6D, 7, 12, start + 12)
    return exif(b"Panasonic\0\0\0" + entries + b"LUMIX 25 mm\0Secret town\0")


def lens_in_note(block):
    note = block.index(b"Panasonic\0")
    offset = struct.unpack_from(">I", block, note + 22)[0]
    return block[offset : offset + 11]


def clip():
    with av.open(file := BytesIO(), "w", "mp4") as container:
        container.metadata["location"] = "+48.8583+002.2945/"
        stream = container.add_stream("mpeg4", 10, width=32, height=32)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(dark(32, 32))) + stream.encode())
    return file.getvalue()


def rewritten(content, kind="JPEG", **options):
    return encode_picture(decode_picture(content), kind, **options)


def test_a_jpegs_blocks_are_carried_over_byte_for_byte():
    extension = packet(elements=f"<xmp:Label>{'long ' * 20_000}</xmp:Label>")
    guid = md5(extension).hexdigest().upper().encode()
    head = b"http://ns.adobe.com/xmp/extension/\0" + guid + struct.pack(">I", len(extension))
    segments = [
        (0xE1, with_panasonic_note()),
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet(f'xmpNote:HasExtendedXMP="{guid.decode()}"')),
        *((0xE1, head + struct.pack(">I", at) + extension[at : at + 65458]) for at in (0, 65458)),
        photoshop((0x404, iptc(keyword=b"night"))),
        (0xE5, b"A maker's own block"),
        (0xFE, CREDIT),
    ]
    content = with_segments(saved(), *segments)
    applist = Image.open(BytesIO(rewritten(content))).applist
    assert [value for _, value in applist[1:]] == [value for _, value in segments]
    label = ElementTree.fromstring(Image.open(BytesIO(rewritten(content, "PNG"))).info["xmp"])
    assert len(label.find(".//xmp:Label", NAMESPACES).text) == 100_000
    assert len(decode_picture(rewritten(rewritten(content, "PNG"))).metadata.extended_xmp) > 100_000


@pytest.mark.parametrize("kind", FORMATS)
def test_text_and_maker_notes_survive_a_trip_through_any_format(kind):
    content = with_segments(saved(exif=with_panasonic_note(), xmp=packet()), photoshop((0x404, iptc(keyword=b"night"))))
    between = rewritten(content, kind)
    assert Image.open(BytesIO(between)).getexif()[Base.Rating] == 4
    back = Image.open(BytesIO(rewritten(rewritten(between, kind))))
    assert CREDIT in back.info["exif"]
    assert lens_in_note(back.info["exif"][6:]) == b"LUMIX 25 mm"
    assert back.info["xmp"] == packet()
    kept = IptcImagePlugin.getiptcinfo(back) == {(2, 25): b"night"}
    assert kept == (kind in ("JPEG", "PNG", "TIFF")) == ("IPTC data" not in dropped(decode_picture(content), kind))


def test_a_tiff_keeps_its_own_tags():
    tags = [(33432, 2, 0, CREDIT), (33723, 7, 10, iptc(keyword=b"night")), (65000, 3, 2, (7, 9))]
    tifffile.imwrite(file := BytesIO(), dark(), resolution=(300, 300), extratags=tags)
    content = rewritten(file.getvalue(), "TIFF")
    result = tifffile.TiffFile(BytesIO(content)).pages[0]
    assert (result.tags[33432].value, result.tags[65000].value) == (CREDIT.decode(), (7, 9))
    assert (result.resolution, iptc(keyword=b"night") in content) == ((300, 300), True)
    assert Image.open(BytesIO(rewritten(content, "PNG"))).info["dpi"] == pytest.approx((300, 300), 0.001)


def test_a_png_keeps_its_text():
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Title", "Night", zip=True)
    chunks.add_itxt("Comment", CREDIT.decode())
    content = saved("PNG", pnginfo=chunks)
    assert Image.open(BytesIO(rewritten(content, "PNG"))).text == {"Title": "Night", "Comment": CREDIT.decode()}
    assert Image.open(BytesIO(rewritten(content))).info["comment"] == CREDIT


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_no_old_preview_is_left(kind):
    preview, tags = saved(seed=1), bytearray(exif())
    entries = struct.unpack_from(">H", tags, 14)[0]
    struct.pack_into(">I", tags, 16 + 12 * entries, len(tags) - 6)
    tags += struct.pack(">HHHIIHHIII", 2, 513, 4, 1, len(tags) + 24, 514, 4, 1, len(preview), 0) + preview
    thumbnails = "<xmp:Thumbnails><rdf:Alt><rdf:li xmpGImg:image='OLD'/></rdf:Alt></xmp:Thumbnails>"
    resources = photoshop((0x40C, preview), (0x404, iptc(keyword=b"night")))
    content = with_segments(
        saved(exif=bytes(tags), xmp=packet("", thumbnails)), resources, (0xE0, b"JFXX\0\x10" + preview)
    )
    result = rewritten(content, kind)
    assert (content.count(preview), preview[-40:] in result) == (3, False)
    assert all(block in result for block in (packet(), CREDIT, b"night"))


def test_a_gain_map_goes_with_its_xmp_and_the_clip_stays():
    gain_map, video = saved(seed=1), clip()
    items = directory(Primary=0, GainMap=len(gain_map), MotionPhoto=len(video))
    content = saved(xmp=packet(f'GCamera:MotionPhoto="1" {GAIN_MAP}', items)) + gain_map + video
    result = rewritten(content)
    assert result.endswith(b"\xff\xd9" + video)
    assert gain_map not in result
    expected = packet('GCamera:MotionPhoto="1"', directory(Primary=0, MotionPhoto=len(video)))
    assert Image.open(BytesIO(result)).info["xmp"] == expected
    assert dropped(decode_picture(content), "JPEG") == ["HDR gain map"]
    assert dropped(decode_picture(content), "PNG") == ["HDR gain map", "motion clip"]
    assert Image.open(BytesIO(rewritten(content, "PNG"))).info["xmp"] == packet().replace(b'" >', b'">')


@pytest.mark.parametrize("kind", ["HEIC", "JPEG"])
def test_a_heic_keeps_its_clip(kind):
    video = clip()
    xmp = packet('GCamera:MotionPhoto="1"', directory(Primary=0, MotionPhoto=len(video)))
    result = rewritten(saved("HEIC", xmp=xmp) + struct.pack(">I4s", len(video) + 8, b"mpvd") + video, kind)
    assert result.endswith(video)
    assert b'Semantic="MotionPhoto"' in Image.open(BytesIO(result)).info["xmp"]


@pytest.mark.parametrize("kind", FORMATS)
def test_the_location_is_stripped_and_nothing_else(kind):
    places = "<Iptc4xmpExt:LocationShown><rdf:Bag><rdf:li>Secret</rdf:li></rdf:Bag></Iptc4xmpExt:LocationShown>"
    xmp = packet("exif:GPSLatitude='Secret' photoshop:City=\"Secret\"", places + "<xmp:Label>Red</xmp:Label>")
    resources = photoshop((0x404, iptc(city=b"Secret city", keyword=b"night")))
    content = with_segments(saved(exif=with_panasonic_note(), xmp=xmp), resources)
    located = rewritten(content, kind)
    for result in (rewritten(content, kind, strip_location=True), copy_picture(located, strip_location=True)):
        image, metadata = Image.open(BytesIO(result)), decode_picture(result).metadata
        assert (b"Secret" in located, b"Secret" in result + metadata.iptc) == (True, False)
        assert (IFD.GPSInfo in image.getexif(), struct.pack(">II", 48, 1) in result) == (False, False)
        assert ElementTree.fromstring(image.info["xmp"]).find(".//xmp:Label", NAMESPACES).text == "Red"
        assert (CREDIT in result, lens_in_note(metadata.exif)) == (True, b"LUMIX 25 mm")
        assert (b"night" in metadata.iptc) == (kind in ("JPEG", "PNG", "TIFF"))
        assert np.array_equal(image, Image.open(BytesIO(located)))


def test_the_location_is_stripped_from_a_clip_and_a_second_picture():
    video = clip()
    result = copy_picture(saved() + saved(seed=1, exif=exif()) + video, strip_location=True)
    assert (b"Secret" in result, CREDIT in result) == (False, True)
    before, after = (av.open(BytesIO(content[-len(video) :])) for content in (video, result))
    assert ("location" in before.metadata, "location" in after.metadata) == (True, False)
    assert np.array_equal(*(next(file.decode(video=0)).to_ndarray() for file in (before, after)))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_without_a_location_is_copied_as_it_is(kind):
    assert copy_picture(content := saved(kind, xmp=packet()), strip_location=True) == content
