"""Colour is checked against little CMS, FFmpeg and the standards' own figures."""

import struct
import zlib
from dataclasses import replace
from io import BytesIO

import av
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base
from samples import dark, scene
from transfers import to_light as light
from transfers import to_pq as pq

from zoo.media.colour import SRGB, cicp_encoding
from zoo.media.icc import TableEncoding, profile_encoding
from zoo.media.metadata import Metadata
from zoo.media.picture import Picture, Storage
from zoo.media.reading import decode_picture
from zoo.media.working import from_working, to_working, tone_mapped
from zoo.media.writing import encode_picture
from zoo.ops.pixels import to_float
from zoo.restoring.opening import open_engine
from zoo.restoring.pixels import Options, restore_picture

SRGB_XYZ = (0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410)
ADOBE_XYZ = (0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)
PROPHOTO_XYZ = (0.79767, 0.28804, 0), (0.13519, 0.71188, 0), (0.03134, 0.00009, 0.82491)
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])  # BT.2087


def profile(colorants, *gammas):
    """Version 2, with a plain gamma for all channels or for each."""
    tags = {b"wtpt": (0.9642, 1, 0.8249), **dict(zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants, strict=True))}
    tags = {name: struct.pack(">4s4x3i", b"XYZ ", *(round(n * 65536) for n in xyz)) for name, xyz in tags.items()}
    for name, gamma in zip((b"rTRC", b"gTRC", b"bTRC"), gammas * 3, strict=False):
        tags[name] = struct.pack(">4s4xIH6x", b"curv", 1, round(gamma * 256))
    table = b"".join(struct.pack(">4sII", name, 216 + 20 * index, 20) for index, name in enumerate(tags))
    head = struct.pack(">I4xI12s12x4s28x", 356, 0x2100000, b"mntrRGB XYZ ", b"acsp") + tags[b"wtpt"][8:]
    return head.ljust(128, b"\0") + struct.pack(">I", 7) + table + b"".join(tags.values())


PROFILES = {
    "adobe": profile(ADOBE_XYZ, 2.2),
    "prophoto": profile(PROPHOTO_XYZ, 1.8),
    "linear": profile(SRGB_XYZ, 1),
    "monitor": profile(ADOBE_XYZ, 1.8, 2, 2.4),
    "p3": pyvips.Image.black(1, 1, bands=3).icc_transform("p3", input_profile="srgb").get("icc-profile-data"),
}


def hlg(nits):
    level = nits @ [0.2627, 0.6780, 0.0593] / 1000
    scene = nits / 1000 * level[..., None].clip(1e-9) ** (-0.2 / 1.2)
    return np.where(scene <= 1 / 12, (3 * scene) ** 0.5, 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


def psnr(first, second):
    return -10 * np.log10(np.mean(np.square(to_float(first) - to_float(second))) + 1e-12)


def tiff_in(name, pixels):
    """sRGB pixels, converted to a profile by little CMS."""
    xyz = pyvips.Image.new_from_array(pixels, interpretation="srgb").icc_import(input_profile="srgb", pcs="xyz").copy()
    xyz.set_type(pyvips.GValue.blob_type, "icc-profile-data", PROFILES[name])
    return xyz.icc_export(pcs="xyz", depth=16).tiffsave_buffer()


def heic(signal, transfer, primaries=9):
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 0}
    pixels, file = np.uint16(signal * 65535), BytesIO()
    pillow_heif.encode(
        "RGB;16", signal.shape[1::-1], pixels.tobytes(), file, quality=-1, chroma=444, full_range_flag=1, **codes
    )
    return file.getvalue()


def png(pixels, name, value):
    content = pyvips.Image.new_from_array(pixels, interpretation="rgb16").pngsave_buffer(bitdepth=16, keep="none")
    chunk = struct.pack(">I", len(value)) + name + value + struct.pack(">I", zlib.crc32(name + value))
    return content[:33] + chunk + content[33:]


def encoded(name, pixels):
    if name in PROFILES:
        return tiff_in(name, pixels)
    if name == "gamma":
        return png(np.uint16(light(pixels / 255) ** 0.35 * 65535), b"gAMA", struct.pack(">I", 35_000))
    nits = 203 * light(pixels / 255) @ BT709_TO_BT2020.T
    if name == "cicp":
        return png(np.uint16(pq(nits) * 65535), b"cICP", bytes([9, 16, 0, 1]))
    return heic(pq(nits), 16) if name == "pq" else heic(hlg(nits), 18)


def shown(content):
    """As a colour-managed viewer shows it."""
    image = pyvips.Image.new_from_buffer(content, "")
    return image.icc_transform("srgb", embedded=True, input_profile="srgb", depth=8).numpy()


@pytest.fixture(scope="module")
def restore():
    engine = open_engine("swift-lowlight")
    return lambda picture: restore_picture(engine, picture, Options())


@pytest.mark.parametrize("name", [*PROFILES, "gamma", "cicp", "pq", "hlg"])
def test_the_same_scene_in_any_encoding_gives_the_same_picture(restore, name):
    picture = decode_picture(encoded(name, dark()))
    assert psnr(picture.pixels, dark()) > 50
    result, expected = encode_picture(restore(picture), picture.format), restore(Picture(dark())).pixels
    assert psnr(decode_picture(result).pixels, expected) > 35
    tags = [(m.icc, m.cicp, m.gamma) for m in (picture.metadata, decode_picture(result).metadata)]
    assert tags[0] == tags[1]
    assert psnr(shown(encode_picture(restore(picture), "JPEG", 100)), expected) > 33


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WebP", "BMP", "AVIF", "HEIC"])
@pytest.mark.parametrize("name", ["linear", "prophoto", "gamma", "hlg"])
def test_colours_hold_in_another_format(name, kind):
    picture = decode_picture(encoded(name, scene(32, 32) // 2))
    assert psnr(decode_picture(encode_picture(picture, kind, 100)).pixels, picture.pixels) > 30


def test_srgb_by_any_name_is_not_converted():
    for metadata in (
        Metadata(icc=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()),
        Metadata(native=((b"gAMA", struct.pack(">I", 45455)),)),
        Metadata(native=((b"cICP", bytes([1, 13, 0, 1])),)),
        Metadata(icc=PROFILES["adobe"][:200]),  # damaged
    ):
        picture = decode_picture(encode_picture(Picture(dark(), metadata=metadata, format="PNG"), "PNG"))
        np.testing.assert_array_equal(picture.pixels, dark(), strict=True)


def test_a_cameras_adobe_rgb_has_no_profile():
    tags = Image.Exif()
    tags[IFD.Exif] = {Base.ColorSpace: 65535, IFD.Interop: {1: "R03"}}
    stored = np.uint8(tifffile.imread(BytesIO(tiff_in("adobe", scene()))) / 257 + 0.5)
    Image.fromarray(stored).save(file := BytesIO(), "JPEG", quality=100, subsampling=0, exif=tags)
    assert psnr(decode_picture(file.getvalue()).pixels, scene()) > 40


def test_a_profile_of_tables_agrees_with_the_same_of_curves():
    stored, profile = scene().reshape(-1, 3), PROFILES["adobe"]
    expected = profile_encoding(profile).to_light(stored)
    np.testing.assert_allclose(TableEncoding(profile).to_light(stored), expected, atol=0.004)
    np.testing.assert_allclose(TableEncoding(profile).from_light(expected, np.uint8), stored.astype(int), atol=1)


@given(st.sampled_from([(9, 16), (9, 18), (12, 13), (1, 8)]), st.sampled_from(["u1", "u2"]), st.integers(0, 99))
def test_pixels_that_the_model_leaves_come_back_exactly(codes, dtype, seed):
    stored = np.random.default_rng(seed).integers(0, np.iinfo(dtype).max + 1, (9, 11, 3)).astype(dtype)
    working = to_working(stored, encoding := cicp_encoding(*codes))
    restored = working.copy()
    restored[0] //= 2
    assert np.array_equal(from_working(restored, working, stored, encoding)[1:], stored[1:])


def test_brightening_keeps_a_colour_outside_srgb():
    stored, encoding = np.full((2, 2, 3), (0, 40, 0), np.uint8), cicp_encoding(12, 13)
    working = to_working(stored, encoding)
    brighter = SRGB.from_light(8 * SRGB.to_light(working.reshape(-1, 3)), np.uint16).reshape(working.shape)
    result = from_working(brighter, working, stored, encoding)[0, 0]
    np.testing.assert_allclose(light(result / 255), 8 * light(stored[0, 0] / 255), atol=0.002)


def test_highlights_stay_in_hdr_and_keep_their_steps_in_sdr(restore):
    nits = 203 * light(dark() / 255) @ BT709_TO_BT2020.T
    nits[16:24, 16:48] = np.repeat([300, 600, 1200, 2400], 8)[:, None]
    picture = restore(decode_picture(heic(pq(nits), 16)))
    file = pillow_heif.open_heif(BytesIO(encode_picture(picture, "HEIC", 100)), convert_hdr_to_8bit=False)
    np.testing.assert_allclose(np.asarray(file)[20, 20:48:8, 1] / 65535, pq(nits[20, 20:48:8, 1]), atol=0.02)
    for kind in ("JPEG", "PNG"):
        steps = shown(encode_picture(picture, kind, 100))[20, 20:48:8, 1].astype(int)
        assert (np.diff(steps) > 3).all()


def test_tone_mapping_spares_the_shadows_and_ends_at_white():
    levels = np.linspace(0, 5, 501, dtype=np.float32)[:, None]
    mapped = tone_mapped(levels, 5)
    assert np.array_equal(mapped[:50], levels[:50])
    assert (np.diff(mapped, axis=0) > 0).all()
    assert mapped[-1, 0] == pytest.approx(1)


@pytest.mark.parametrize(("bits", "lossless"), [(10, False), (10, True), (12, True)])
def test_ffmpeg_reads_an_avifs_tags(bits, lossless):
    pixels = scene() * np.uint16(257)
    picture = Picture(pixels, metadata=Metadata(cicp=(12, 16)), storage=Storage(bits))
    content = encode_picture(replace(picture, alpha=pixels[..., :1]) if lossless else picture, "AVIF")
    frame = next(av.open(BytesIO(content)).decode(video=0))
    assert (frame.color_primaries, frame.color_trc) == (12, 16)
    assert psnr(decode_picture(content).original.pixels, pixels) > 40


def test_grey_of_limited_range_reaches_black_and_white():
    ramp, avif, heif = np.tile(np.linspace(0, 255, 64).astype(np.uint8), (64, 1)), BytesIO(), BytesIO()
    Image.fromarray(ramp).save(avif, "AVIF", subsampling="4:0:0", range="limited", quality=100)
    codes = {"color_primaries": 1, "transfer_characteristics": 13, "matrix_coefficients": 6, "full_range_flag": 0}
    pillow_heif.encode("L", (64, 64), np.uint8(ramp / 255 * 219 + 16.5).tobytes(), heif, quality=-1, **codes)
    for file in (avif, heif):
        np.testing.assert_allclose(decode_picture(file.getvalue()).pixels[..., 0], ramp.astype(int), atol=1)
