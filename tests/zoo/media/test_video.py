from fractions import Fraction

import av
import numpy as np
import pytest
from samples import dark

CODECS = {
    ".mp4": ("libx264", "aac"),
    ".mov": ("libx264", "aac"),
    ".mkv": ("libx264", "flac"),
    ".webm": ("libvpx-vp9", "libopus"),
}


def write_clip(path, frames, times=None, rotation=0, pixels="yuv420p"):
    with av.open(str(path), "w") as file:
        video = file.add_stream(CODECS[path.suffix][0], 25, {"crf": "8"})
        context = video.codec_context
        context.height, context.width, context.pix_fmt = *frames[0].shape[:2], pixels
        video.time_base = video.codec_context.time_base = Fraction(1, 1000)
        video.set_display_rotation(rotation)
        audio = file.add_stream(CODECS[path.suffix][1], 48000, layout="mono")
        for picture, time in zip(frames, times or range(0, 40 * len(frames), 40), strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts = time
            file.mux(video.encode(frame))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(9600, dtype=np.float32) / 9)[None], "flt", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        file.mux([*video.encode(), *audio.encode(tone), *audio.encode()])
    return path


def frames_of(path):
    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def sound_of(path):
    with av.open(str(path)) as file:
        return [
            (packet.pts and round(packet.pts * packet.time_base, 2), bytes(packet)) for packet in file.demux(audio=0)
        ]


def noisy(pixels, count):
    noise = np.random.default_rng(0).normal(0, 4, (count, *pixels.shape))
    return list((pixels + noise).round().clip(0, 255).astype(np.uint8))


@pytest.fixture
def restore(cli, tmp_path):
    def run(source, *options, command="enhance"):
        status, _, errors = cli(command, source, "-o", tmp_path / "out", *options)
        assert status == 0, errors
        return tmp_path / "out" / source.name

    return run


def means(path):
    return np.array([frame.to_ndarray(format="rgb24").mean() for frame in frames_of(path)])


@pytest.mark.parametrize("suffix", CODECS)
def test_sound_timing_and_rotation_are_kept(restore, tmp_path, suffix):
    source = write_clip(tmp_path / f"a: [é]{suffix}", [dark()] * 6, [0, 40, 50, 200, 240, 400], rotation=-90)
    result = restore(source)
    before, after = ([(f.time, f.rotation, f.width, f.height) for f in frames_of(each)] for each in (source, result))
    assert after == before
    assert sound_of(result) == sound_of(source)
    assert means(result).min() > 2 * means(source).max()


@pytest.mark.parametrize(("size", "pixels"), [((48, 64), "yuv420p10le"), ((47, 63), "yuv444p"), ((48, 64), "yuvj420p")])
def test_depth_odd_sizes_and_colours_are_kept(restore, tmp_path, size, pixels):
    source = write_clip(tmp_path / "a.mp4", [dark(*size) * 5] * 3, pixels=pixels)
    before, after = (frames_of(each)[1] for each in (source, restore(source, "--strength", 0)))
    assert after.format.name == before.format.name
    assert np.abs(after.to_ndarray(format="rgb24") - before.to_ndarray(format="rgb24").astype(int)).mean() < 4


@pytest.mark.parametrize("name", ["swift-lowlight", "glfs", "merid", "swift-dehaze", "fi-gaussian"])
def test_a_static_noisy_clip_does_not_flicker(restore, tmp_path, name):
    hazy = name in ("swift-dehaze", "fi-gaussian")
    source = write_clip(tmp_path / "a.mp4", noisy(dark(96, 128) * 2 + 130 if hazy else dark(96, 128), 16))
    assert np.abs(np.diff(means(restore(source, "-m", name, command="dehaze" if hazy else "enhance")))).max() < 0.5


def test_a_fade_is_smooth_and_a_cut_is_followed_at_once(restore, tmp_path):
    rng, other = np.random.default_rng(0), noisy(dark(96, 128, seed=3) * 3, 6)
    fade = [
        (dark(96, 128) * level + rng.normal(0, 3, (96, 128, 3))).clip(0).astype(np.uint8)
        for level in np.linspace(1.5, 0.8, 40)
    ]
    levels = means(restore(write_clip(tmp_path / "a.mp4", fade + other)))
    assert np.abs(np.diff(levels[:40], 2)).max() < 1
    assert np.abs(levels[40:] - means(restore(write_clip(tmp_path / "b.mp4", other)))).max() < 1


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_cut_video_is_named_and_leaves_nothing(cli, tmp_path, suffix):
    source = write_clip(tmp_path / f"a{suffix}", noisy(dark(), 60))
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    status, _, errors = cli("enhance", source)
    assert (status, "cut short" in errors, list(tmp_path.iterdir())) == (1, True, [source])


def test_a_playlist_named_as_a_video_is_not_followed(cli, tmp_path):
    write_clip(tmp_path / "other.mp4", [dark()] * 3)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert cli("enhance", tmp_path / "a.mp4")[0] == 1
