"""Files go through the command with the default model, and are read back by other libraries."""

import struct
import zlib
from contextlib import suppress
from io import BytesIO
from itertools import product

import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import GPS, IFD, Base
from samples import dark, save

import zoo
from zoo.media.metadata import Metadata
from zoo.media.picture import Picture, Storage
from zoo.media.reading import decode_picture, picture_size, read_picture
from zoo.media.writing import copy_picture, dropped, encode_picture, write_picture

pillow_heif.register_heif_opener()
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ALPHA = np.random.default_rng(0).integers(0, 256, (48, 64), dtype=np.uint8)


@pytest.fixture
def enhance(cli):
    def run(path, *options, suffix=None):
        out = path.with_name(f"out{suffix or path.suffix}")
        status, _, errors = cli("enhance", path, "-o", out, "--force", *options)
        assert status == 0, errors
        return out

    return run


def exif(orientation=1):
    tags = Image.Exif()
    tags.update({Base.Make: "Camera Co", Base.Orientation: orientation})
    tags[IFD.Exif] = {Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    tags[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N"}
    return tags.tobytes()


def assert_described(image):
    tags = image.getexif()
    assert tags[Base.Make] == "Camera Co"
    assert tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] == "2020:01:02 03:04:05"
    assert tags.get_ifd(IFD.GPSInfo)[GPS.GPSLatitudeRef] == "N"
    assert image.info["icc_profile"] == PROFILE


@pytest.mark.parametrize("suffix", [".jpg", ".JPEG", ".Png", ".tif", ".webp", ".avif", ".bmp", ".heic"])
def test_each_format_is_brightened_and_kept(enhance, tmp_path, suffix):
    source = save(tmp_path / f"a{suffix}", dark())
    result = Image.open(enhance(source))
    assert (result.format, result.size, result.mode) == (Image.open(source).format, (64, 48), "RGB")
    assert np.mean(result) > 2 * dark().mean()


@pytest.mark.parametrize(
    ("suffix", "orientation"),
    [*product((".jpg", ".avif", ".heic"), range(1, 9)), *product((".png", ".tif", ".webp"), [6])],
)
def test_a_picture_is_read_upright_and_stored_as_it_was(tmp_path, suffix, orientation):
    source = save(tmp_path / f"a{suffix}", dark() * 5, exif=exif(orientation), icc_profile=PROFILE)
    write_picture(picture := read_picture(source), out := tmp_path / f"b{suffix}")
    upright = np.asarray(ImageOps.exif_transpose(Image.open(source)), int)
    assert np.abs(picture.pixels - upright).mean() < 3
    assert np.abs(ImageOps.exif_transpose(Image.open(out)) - upright).mean() < 3
    assert (picture.orientation, read_picture(out).orientation) == (orientation, orientation)
    assert picture_size(source) == upright.shape[1::-1]
    assert Image.open(out).size == Image.open(source).size
    assert_described(Image.open(out))


@pytest.mark.parametrize(
    ("before", "after"), [(".heic", ".jpg"), (".tif", ".jpg"), (".jpg", ".tif"), (".jpg", ".heic")]
)
def test_exif_crosses_formats(enhance, tmp_path, before, after):
    source = save(tmp_path / f"a{before}", dark(), exif=exif(6), icc_profile=PROFILE)
    result = Image.open(enhance(source, suffix=after))
    assert ImageOps.exif_transpose(result).size == (48, 64)
    assert_described(result)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".avif", ".heic", ".bmp"])
def test_alpha_is_kept_exactly(enhance, tmp_path, suffix):
    write_picture(Picture(dark(), ALPHA[..., None]), tmp_path / f"a{suffix}")
    assert np.array_equal(Image.open(enhance(tmp_path / f"a{suffix}")).getchannel("A"), ALPHA)


def test_transparency_is_not_dropped_for_a_jpeg(cli, tmp_path):
    status, _, errors = cli("enhance", save(tmp_path / "a.png", np.dstack([dark(), ALPHA])), "-o", tmp_path / "b.jpg")
    assert (status, "transparency" in errors, (tmp_path / "b.jpg").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("mode", "suffix", "expected"),
    [
        *[("L", suffix, "L") for suffix in (".png", ".jpg", ".tif", ".bmp")],
        *[("CMYK", suffix, "CMYK") for suffix in (".jpg", ".tif")],
        *[("P", suffix, "RGB") for suffix in (".png", ".tif", ".bmp")],
        ("LA", ".png", "LA"),
        ("1", ".png", "L"),
    ],
)
def test_each_mode_keeps_its_colours(enhance, tmp_path, mode, suffix, expected):
    Image.fromarray(dark() * 4).convert(mode).save(source := tmp_path / f"a{suffix}")
    result = Image.open(enhance(source, "--strength", 0))
    assert result.mode == expected
    assert np.abs(np.asarray(result.convert("RGB"), int) - Image.open(source).convert("RGB")).mean() < 2


def test_cmyk_keeps_its_profile(enhance, tmp_path):
    inks = pyvips.Image.new_from_array(dark() * 5, interpretation="srgb").icc_transform("cmyk", input_profile="srgb")
    inks.write_to_file(source := tmp_path / "a.tif")
    result = enhance(source, "--strength", 0)
    assert Image.open(result).info["icc_profile"] == Image.open(source).info["icc_profile"]
    assert np.abs(read_picture(result).pixels.astype(int) - read_picture(source).pixels).mean() < 4


def test_grey_saved_as_rgb_gains_no_tint(enhance, tmp_path):
    result = np.asarray(Image.open(enhance(save(tmp_path / "a.png", dark()[..., [0, 0, 0]]))))
    assert (result == result[..., :1]).all()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_dark_16_bit_file_is_not_taken_for_8_bits(enhance, tmp_path, suffix):
    pixels = dark().astype(np.uint16) * 6
    pyvips.Image.new_from_array(pixels, interpretation="rgb16").write_to_file(source := tmp_path / f"a{suffix}")
    result = pyvips.Image.new_from_file(enhance(source)).numpy()
    assert (pixels.max() < 256, result.dtype) == (True, np.uint16)
    assert np.abs(result / 65535 - zoo.build("swift-lowlight").restore(pixels / 65535)).max() < 1e-3


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
@pytest.mark.parametrize("bits", [10, 12])
def test_deep_colour_keeps_its_bits(enhance, tmp_path, suffix, bits):
    write_picture(
        Picture(dark().astype(np.uint16) * 1200, storage=Storage(bits=bits)), source := tmp_path / f"a{suffix}"
    )
    result = read_picture(enhance(source, "--strength", 0))
    assert result.storage.bits == bits
    assert np.abs(result.pixels / 1200 - dark()).mean() < 1


@given(
    st.integers(1, 40), st.integers(1, 40), st.integers(1, 4), st.sampled_from(["u1.png", "u2.png", "u2.tif", "f4.tif"])
)
def test_lossless_files_come_back_exactly(tmp_path_factory, height, width, channels, name):
    dtype = np.dtype(name[:2])
    bands = (
        np.random.default_rng(0).random((height, width, channels)) * (256**dtype.itemsize if "u" in name else 1)
    ).astype(dtype)
    write_picture(Picture.from_bands(bands), path := tmp_path_factory.mktemp("round") / name)
    np.testing.assert_array_equal(read_picture(path).bands(), bands, strict=True)


def test_a_file_is_read_by_its_content(tmp_path):
    assert np.array_equal(read_picture(save(tmp_path / "a [x=1].jpg", dark(), format="PNG")).pixels, dark())


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".avif", ".gif"])
def test_several_frames_are_refused_by_name(tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", dark(), save_all=True, append_images=[Image.fromarray(dark(seed=1))])
    with pytest.raises(zoo.ZooError, match=rf"a\{suffix}: it (is animated|is multi-page|is not a JPEG)"):
        read_picture(path)


@pytest.mark.parametrize("name", ["a.NEF", "a.dng", "renamed.tif"])
def test_a_raw_file_without_a_mosaic_is_refused_by_name(tmp_path, name):
    tifffile.imwrite(tmp_path / name, dark(), extratags=[(Base.DNGVersion, "B", 4, (1, 4, 0, 0))])
    with pytest.raises(zoo.ZooError, match=f"{name}: .*camera RAW"):
        read_picture(tmp_path / name)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".bmp", ".heic"])
def test_a_cut_file_is_refused(tmp_path, suffix, share):
    path = save(tmp_path / f"a{suffix}", np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(zoo.ZooError, match=rf"a\{suffix}: "):
        read_picture(path)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    content = bytearray(save(tmp_path / "a.png", dark()).read_bytes())
    content[16:24] = struct.pack(">II", 30_000, 30_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(zoo.ZooError, match="past the limit of 250 megapixels"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize(("suffix", "lost"), [(".heic", ["second picture"]), (".mpo", [])])
def test_of_two_views_the_main_one_is_taken(tmp_path, suffix, lost):
    path = save(tmp_path / f"a{suffix}", dark() * 5, save_all=True, append_images=[Image.fromarray(dark(seed=1))])
    picture = read_picture(path)
    assert np.abs(picture.pixels - dark() * 5.0).mean() < 4
    assert dropped(picture, picture.format) == lost


@pytest.mark.parametrize("layout", ["after", "before", "below", "unmarked"])
def test_a_tiff_with_a_thumbnail_is_its_main_picture(tmp_path, layout):
    thumbnail = {"data": dark(12, 16), "subfiletype": int(layout != "unmarked"), "subifds": int(layout == "below")}
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in [{"data": dark()}, thumbnail][:: 1 if layout in ("after", "unmarked") else -1]:
            file.write(**page)
    assert np.array_equal(read_picture(tmp_path / "a.tif").pixels, dark())


def test_a_tiff_may_pass_libtiffs_limit_on_a_strip_or_a_tag():
    tifffile.imwrite(file := BytesIO(), dark(), extratags=[(37724, 7, 8, b"layers!!")])
    content, size = file.getvalue(), 51 * 2**20
    content = content.replace(struct.pack("<HHI", 37724, 7, 8), struct.pack("<HHI", 37724, 7, size))
    picture = decode_picture(content.ljust(size + len(content), b"\0"))
    assert np.array_equal(picture.pixels, dark())
    assert dropped(picture, "TIFF") == ["Photoshop layers"]


def test_a_saved_selection_is_not_transparency(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([dark(), ALPHA]), photometric="rgb", extrasamples=[0])
    write_picture(picture := read_picture(tmp_path / "a.tif"), tmp_path / "b.tif")
    assert picture.alpha is None
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert file.pages[0].extrasamples == (0,)
        assert np.array_equal(file.asarray(), np.dstack([dark(), ALPHA]))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(tmp_path, progressive):
    content = save(tmp_path / "a.jpg", dark() * 5, progressive=progressive).read_bytes()
    assert np.array_equal(decode_picture(content[:-2]).pixels, decode_picture(content).pixels)
    with pytest.raises(zoo.ZooError, match="cut short"):
        decode_picture(content[:-20])


@pytest.mark.parametrize(("channels", "subsampled"), [(1, False), (3, False), (3, True)])
def test_a_jpeg_coded_in_bands_is_the_one_coded_whole(monkeypatch, channels, subsampled):
    picture = Picture(dark(203, 77)[..., :channels] * 5, storage=Storage(subsampled=subsampled))
    whole = encode_picture(picture, "JPEG")
    monkeypatch.setattr("zoo.media.jpeg.PARALLEL_PIXELS", 0)
    monkeypatch.setattr("zoo.media.jpeg.THREADS", 8)
    banded = encode_picture(picture, "JPEG")
    assert b"\xff\xd7" in banded
    assert np.array_equal(Image.open(BytesIO(banded)), Image.open(BytesIO(whole)))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("order", ["<", ">"])
def test_files_written_in_bands_are_exact_in_other_readers(monkeypatch, dtype, order):
    monkeypatch.setattr("zoo.media.deflating.BAND_BYTES", 1000)
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (47, 33, 3), dtype)
    tags = Image.Exif()
    tags.endian, tags[Base.Make] = order, "Camera Co"
    picture = Picture(pixels, metadata=Metadata(tags.tobytes()[6:]))
    assert np.array_equal(tifffile.imread(BytesIO(encode_picture(picture, "TIFF"))), pixels)
    png = encode_picture(picture, "PNG")
    assert np.array_equal(pyvips.Image.new_from_buffer(png, "", fail_on="warning").numpy(), pixels)
    assert np.array_equal(Image.open(BytesIO(png)), pixels >> 8 * (pixels.itemsize - 1))


def test_a_reduced_jpeg_is_upright_and_no_smaller_than_asked(tmp_path):
    path = save(tmp_path / "a.jpg", dark(192, 256) * 5, exif=exif(6))
    small = read_picture(path, least=40).pixels
    assert np.abs(small - np.rot90(dark(48, 64) * 5.0, -1)).mean() < 3


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
def test_damaged_metadata_gives_a_picture_or_a_clear_error(tmp_path, suffix):
    content = save(tmp_path / f"a{suffix}", dark(16, 16), exif=exif(6), icc_profile=PROFILE).read_bytes()
    rng, read = np.random.default_rng(0), 0
    for _ in range(40):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(0, len(content), 2)] = rng.integers(0, 256, 2)
        with suppress(zoo.ZooError):
            encode_picture(decode_picture(damaged.tobytes()), "JPEG", strip_location=True)
            copy_picture(damaged.tobytes(), strip_location=True)
            read += 1
    assert read
