import struct
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base
from samples import scene

from zoo.errors import ZooError
from zoo.media.raw import CANON_UUID, raw_metadata
from zoo.media.reading import decode_picture
from zoo.media.writing import encode_picture

XYZ_TO_SRGB = 3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570


def dng(pixels, orientation=1):
    """A sensor with sRGB's primaries, which needs its white balance."""
    light = ((pixels / 255 + 0.055) / 1.055) ** 2.4 * (0.5, 1, 0.8)
    rows, columns = np.indices(pixels.shape[:2])
    tags = [
        (Base.Make, 2, 0, "Camera Co"),
        (Base.Orientation, 3, 1, orientation),
        (Base.CFARepeatPatternDim, 3, 2, (2, 2)),
        (33422, 1, 4, (0, 1, 1, 2)),
        (Base.DNGVersion, 1, 4, (1, 4, 0, 0)),
        (Base.WhiteLevel, 4, 1, 65535),
        (Base.ColorMatrix1, 10, 9, [part for value in XYZ_TO_SRGB for part in (round(value * 1e4), 10_000)]),
        (Base.AsShotNeutral, 5, 3, (5, 10, 10, 10, 8, 10)),
        (Base.CalibrationIlluminant1, 3, 1, 21),
    ]
    mosaic = np.uint16(light[rows, columns, rows % 2 + columns % 2] * 65535)
    tifffile.imwrite(file := BytesIO(), mosaic, photometric="cfa", extratags=tags)
    return file.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_raw_is_developed_as_shot_and_written_with_its_exif(orientation):
    expected = Image.fromarray(pixels := scene(96, 128) // 2 + 20)
    expected.getexif()[Base.Orientation] = orientation
    expected = np.asarray(ImageOps.exif_transpose(expected), float)
    picture = decode_picture(dng(pixels, orientation))
    assert picture.pixels.dtype == np.uint16
    assert np.abs(picture.pixels / 257 - expected).mean() < 2
    result = Image.open(BytesIO(encode_picture(picture, "JPEG")))
    assert np.abs(ImageOps.exif_transpose(result) - expected).mean() < 2.5
    assert (result.getexif()[Base.Make], Base.DNGVersion in result.getexif()) == ("Camera Co", False)
    assert decode_picture(encode_picture(picture, "TIFF")).format == "TIFF"


def test_a_cut_raw_file_is_refused():
    with pytest.raises(ZooError, match="cut short"):
        decode_picture(dng(scene(96, 128))[:-20])


def tags_of(values):
    tags = Image.Exif()
    tags.update(values)
    return tags.tobytes()[6:]


def box(name, content):
    return struct.pack(">I4s", len(content) + 8, name) + content


def test_exif_is_found_in_cr3_raf_and_orf():
    first, exif, gps = {Base.Make: "Camera Co"}, {Base.LensModel: "A lens"}, {GPS.GPSLatitudeRef: "N"}
    whole = tags_of(first | {IFD.Exif: exif, IFD.GPSInfo: gps})
    Image.new("L", (8, 8)).save(preview := BytesIO(), "JPEG", exif=b"Exif\0\0" + whole)
    parts = box(b"CMT1", tags_of(first)) + box(b"CMT2", tags_of(exif)) + box(b"CMT4", tags_of(gps))
    for content in (
        box(b"ftyp", b"crx ") + box(b"moov", box(b"uuid", CANON_UUID + parts)),
        b"FUJIFILMCCD-RAW".ljust(84) + struct.pack(">II", 92, 0) + preview.getvalue(),
        b"MMOR" + whole[4:],
    ):
        (found := Image.Exif()).load(raw_metadata(content).exif)
        assert (found[Base.Make], found.get_ifd(IFD.Exif), found.get_ifd(IFD.GPSInfo)) == ("Camera Co", exif, gps)
