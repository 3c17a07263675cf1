"""What restoring does to a clip's picture: its colour, its bars and its steadiness."""

import os

import av
import numpy as np
import pytest
from clips import frames_of, means, noisy, pixels_of, write_clip
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from samples import dark, scene
from skimage.data import coffee
from transfers import to_light, to_pq

from zoo.restoring.opening import open_engine
from zoo.restoring.options import Options
from zoo.restoring.steadying import DRIFT, effect_ceilings
from zoo.restoring.video import restore_video

GOOD = coffee()[8:392:4, 44:556:4]
DARK = (GOOD * 0.15).round().astype(np.uint8)
HAZY = (GOOD * 0.5 + 115).round().astype(np.uint8)
# ITU-R BT.2087, from linear BT.709 to linear BT.2020.
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
MASTERING = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"


def restored(source, model="swift-lowlight", suffix=None):
    target = source.with_name(f"{source.stem}-out{suffix or source.suffix}")
    restore_video(open_engine(model), source, target, Options())
    return target


def scaled(pixels, shares):
    return [(pixels * share).round().astype(np.uint8) for share in shares]


def test_the_command_brightens_a_clip_and_converts_it(cli, tmp_path):
    source = write_clip(tmp_path / "a.mov", [DARK] * 3, rotation=90)
    assert cli("enhance", source, "-o", tmp_path / "b.webm")[0] == 0
    assert means(tmp_path / "b.webm").min() > 3 * DARK.mean()


@pytest.mark.parametrize("model", ["swift-lowlight", "glfs", "merid", "swift-dehaze", "fi-gaussian"])
def test_a_static_noisy_clip_does_not_flicker(tmp_path, model):
    pixels = dark(96, 128) * 2 + 130 if model in ("swift-dehaze", "fi-gaussian") else dark(96, 128)
    assert np.abs(np.diff(means(restored(write_clip(tmp_path / "a.mp4", noisy(pixels, 10)), model)))).max() < 0.5


def test_dimming_is_smooth_and_a_cut_is_followed_at_once(tmp_path):
    noise, other = np.random.default_rng(0).normal(0, 3, (40, *DARK.shape)), noisy(dark(96, 128, seed=3) * 3, 6)
    dimming = (DARK * np.linspace(1.5, 0.8, 40)[:, None, None, None] + noise).clip(0).astype(np.uint8)
    levels = means(restored(write_clip(tmp_path / "a.mp4", [*dimming, *other])))
    assert np.abs(np.diff(levels[:40], 2)).max() < 1
    assert np.abs(levels[40:] - means(restored(write_clip(tmp_path / "b.mp4", other)))).max() < 1


@pytest.mark.parametrize("end", [0, 0.05])
@pytest.mark.parametrize(
    ("model", "pixels"), [("swift-lowlight", GOOD), ("swift-lowlight", DARK), ("swift-dehaze", HAZY)]
)
def test_a_fade_stays_a_fade_and_black_stays_black(tmp_path, model, pixels, end):
    fade = np.linspace(1, end, 15)
    shares = np.concatenate([fade[::-1], np.ones(6), fade, np.zeros(0 if end else 4)])
    result = pixels_of(restored(write_clip(tmp_path / "a.mp4", scaled(pixels, shares), rate=10), model))
    still = means(restored(write_clip(tmp_path / "b.mp4", [pixels]), model))
    assert result.mean((1, 2, 3)) == pytest.approx(shares * still, abs=0.08 * still[0])
    assert result[shares == 0].max(initial=0) <= 2


def test_a_title_keeps_its_black_ground(tmp_path):
    title = np.zeros_like(DARK)
    title[40:56, 20:100][:, np.arange(80) % 8 < 2] = 160
    source = write_clip(tmp_path / "a.mp4", [title] * 5 + [DARK] * 5)
    result = pixels_of(restored(source))
    assert np.abs(result - pixels_of(source))[:5].mean() < 0.2
    assert result[5:].mean() > 3 * DARK.mean()


def test_a_light_that_goes_out_is_no_fade(tmp_path):
    source = write_clip(tmp_path / "a.mp4", scaled(GOOD, [1] * 8 + [0.4] + [0.08] * 12), rate=10)
    assert means(restored(source))[-10:].min() > 50


@pytest.mark.parametrize("way", [1, -1])
def test_a_hill_keeps_its_brightness_as_the_camera_tilts(tmp_path, way):
    sky = np.linspace((110, 150, 220), (200, 210, 230), 80)[:, None] + (scene(80, 128) / 8 - 16)
    view = np.concatenate([sky, DARK, DARK[::-1]]).astype(np.uint8)
    tops = np.concatenate([np.zeros(5), np.linspace(0, 80, 11), np.full(60, 80)]).astype(int)
    source = write_clip(tmp_path / "a.mp4", [view[top : top + 96] for top in tops[::way]], rate=10)
    result = pixels_of(restored(source))[::way]
    hill = np.array([pixels[84 - top : 96 - top].mean() for pixels, top in zip(result, tops, strict=True)])
    assert np.abs(np.log(hill[10:] / hill[:-10])).max() < np.log(1.7)
    assert hill[-1] > 2.5 * DARK[4:16].mean()


@given(arrays(float, (12, 3), elements=st.floats(0, 4)))
def test_a_ceiling_never_changes_faster_than_the_drift(effects):
    assert np.abs(np.diff(effect_ceilings(np.arange(12) / 4, effects), axis=0)).max() <= DRIFT / 4 + 1e-9


@pytest.mark.parametrize(
    ("model", "pixels"), [("swift-lowlight", GOOD), ("swift-lowlight", DARK), ("swift-dehaze", HAZY)]
)
def test_bars_are_not_the_picture_even_with_subtitles_in_them(tmp_path, model, pixels):
    frames = np.array([np.pad(pixels, ((32, 32), (0, 0), (0, 0)))] * 12)
    frames[4:8, 140:148, 40:88:3] = 255
    source = write_clip(tmp_path / "a.mp4", frames, rate=10)
    result, alone = (pixels_of(restored(path, model)) for path in (source, write_clip(tmp_path / "b.mp4", [pixels])))
    assert np.abs(result[:, 32:-32] - alone).mean() < 7
    assert np.abs(result - pixels_of(source))[:, np.r_[:30, 130:160]].mean() < 0.5


def test_bars_hold_while_the_edge_of_the_picture_goes_black(tmp_path):
    frames = np.array([np.pad(DARK, ((32, 32), (0, 0), (0, 0)))] * 12)
    frames[:6, :, :8] = 0
    result = pixels_of(restored(write_clip(tmp_path / "a.mp4", frames, rate=10)))
    assert result[:, :30].max() <= 3
    assert result[6:, 32:-32, :8].mean() > 2 * DARK[:, :8].mean()


def to_hlg(nits):
    light = nits / 1000 * (nits / 1000 @ (0.2627, 0.678, 0.0593)).clip(1e-9)[..., None] ** (1 / 1.2 - 1)
    return np.where(light <= 1 / 12, np.sqrt(3 * light), 0.17883277 * np.log(abs(12 * light - 0.28466892)) + 0.55991073)


def write_hdr(path, nits, curve=to_pq):
    signal = (curve(nits @ TO_2020.T) * 65280).round().astype(np.uint16)
    tags = {"pix_fmt": "yuv420p10le", "color_primaries": 9, "colorspace": 9, "color_trc": 16 if curve is to_pq else 18}
    options = {"x265-params": f"log-level=none:{MASTERING}"}
    return write_clip(path, [signal] * 2, codecs=("libx265", None), options=options, color_range=1, **tags)


@pytest.mark.parametrize("curve", [to_pq, to_hlg])
def test_a_scene_in_hdr_gives_the_picture_that_it_gives_in_sdr(tmp_path, curve):
    pixels = dark(96, 128)
    plain = pixels_of(restored(write_clip(tmp_path / "plain.mp4", [pixels] * 2)))
    result = restored(write_hdr(tmp_path / "hdr.mp4", 203 * to_light(pixels / 255), curve))
    error = pixels_of(result, "rgb48le") / 65280 - curve(203 * to_light(plain / 255) @ TO_2020.T)
    assert -10 * np.log10(np.mean(error**2)) > 33


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_hdr_keeps_its_highlights_tags_and_mastering_data(tmp_path, suffix):
    nits = 203 * to_light(DARK / 255)
    nits[40:56, 48:64] = 900
    source = write_hdr(tmp_path / "a.mp4", nits)
    result = restored(source, suffix=suffix)
    assert pixels_of(result, "rgb48le")[:, 44:52, 52:60].mean() / 65280 == pytest.approx(to_pq(900), abs=0.03)

    def described(frame):
        display = np.frombuffer(frame.side_data["MASTERING_DISPLAY_METADATA"], np.int32, 20)
        tags = frame.color_primaries, frame.color_trc, frame.colorspace, frame.format.components[0].bits
        return [*tags, *display[::2] / display[1::2], *np.frombuffer(frame.side_data["CONTENT_LIGHT_LEVEL"], np.int32)]

    assert described(frames_of(result)[0]) == pytest.approx(described(frames_of(source)[0]), abs=1e-4)
    with av.open(result) as file:
        assert suffix == ".webm" or file.streams.video[0].codec_context.codec_tag == "hvc1"


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="only Linux gives a thread a policy")
def test_writing_av1_leaves_the_caller_an_ordinary_thread(tmp_path):
    before = os.sched_getscheduler(0)
    restore_video(None, write_hdr(tmp_path / "a.mp4", 203 * to_light(DARK / 255)), tmp_path / "b.webm", Options())
    assert os.sched_getscheduler(0) == before


def test_hdr_is_tone_mapped_for_a_format_that_cannot_hold_it(tmp_path):
    source = write_hdr(tmp_path / "a.mp4", 203 * to_light(dark(96, 128) * 4 / 255))
    restore_video(None, source, tmp_path / "b.wmv", Options())
    assert np.abs(pixels_of(tmp_path / "b.wmv") - dark(96, 128) * 4).mean() < 4
