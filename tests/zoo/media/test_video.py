"""Containers, tracks, tags and profiles. The picture passes through unchanged."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import frames_of, noisy, pixels_of, write_clip
from PIL import Image
from samples import dark, python, scene

from zoo.errors import ZooError
from zoo.media.video import rewrite_video
from zoo.media.video_reading import count_frames, read_frames, sample_frames

PLACE = "+10.0000+020.0000+001.000/"
APPLE = {
    "com.apple.quicktime.location.ISO6709": PLACE,
    "com.apple.quicktime.model": "iPhone",
    "com.apple.quicktime.creationdate": "2020-01-01T10:00:00+0200",
}


def through_rgb(frames):
    return ((frame, frame.pixels) for frame in frames)


def rewritten(source, suffix=None, frame_filter=through_rgb, strip_location=False):
    target = source.with_name(f"out{suffix or source.suffix}")
    return target, rewrite_video(source, target, frame_filter, lambda share: None, strip_location)


def packets_of(path, **track):
    with av.open(path) as file:
        return [
            (packet.pts and round(packet.pts * packet.time_base, 2), bytes(packet)) for packet in file.demux(**track)
        ]


def pitch_of(path):
    """Of the tone that `write_clip` adds, in radians a sample at 48 kHz."""
    with av.open(path) as file:
        resampler = av.AudioResampler("flt", "mono", 48000)
        parts = [part.to_ndarray()[0] for frame in file.decode(audio=0) for part in resampler.resample(frame)]
    return 2 * np.pi * np.abs(np.fft.rfft(np.concatenate(parts), 2**16)).argmax() / 2**16


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_sound_timing_and_rotation_are_kept(tmp_path, suffix):
    source = write_clip(tmp_path / f"a: [é]%d{suffix}", [scene()] * 6, [0, 40, 50, 200, 240, 400], rotation=-90)
    result, notes = rewritten(source)
    before, after = ([(f.time, f.rotation, f.width, f.height) for f in frames_of(path)] for path in (source, result))
    assert (after, notes) == (before, [])
    assert packets_of(result, audio=0) == packets_of(source, audio=0)
    assert np.abs(pixels_of(result) - pixels_of(source)).mean() < 3


@pytest.mark.parametrize("frame_filter", [through_rgb, None])
@pytest.mark.parametrize(
    ("suffix", "muxer", "codecs"),
    [
        (".MTS", "mpegts", ("libx264", "ac3")),
        (".ts", "mpegts", ("mpeg2video", "aac")),
        (".avi", "avi", ("mpeg4", "adpcm_ms")),
        (".3gp", "3gp", ("mpeg4", "aac")),
        (".flv", "flv", ("libx264", "aac")),
        (".mpg", "vob", ("mpeg2video", "mp2")),
        (".wmv", "asf", ("wmv2", "wmav2")),
        (".mp4", "mov", ("libx264", "pcm_alaw")),
        (".mp4", "mov", ("libx264", "adpcm_ima_qt")),
    ],
)
def test_every_container_goes_to_itself_and_to_mp4_with_its_sound(tmp_path, suffix, muxer, codecs, frame_filter):
    frames = [scene(seed=seed) for seed in range(6)]
    source = write_clip(tmp_path / f"a{suffix}", frames, codecs=codecs, muxer={"format": muxer})
    for target in {suffix, ".mp4"}:
        result, _ = rewritten(source, target, frame_filter)
        assert np.abs(pixels_of(result) - frames).mean() < 6
        assert np.diff([frame.time for frame in frames_of(result)][:-1]) == pytest.approx(0.04, abs=0.002)
        assert pitch_of(result) == pytest.approx(1 / 9, rel=0.01)
    assert all(
        np.abs(np.array(frames) - pixels.astype(int)).mean((1, 2, 3)).min() < 5 for pixels in sample_frames(source)
    )


def test_spatial_audio_is_dropped_by_name_and_the_stereo_track_stays(tmp_path):
    def second_track(file):
        audio = file.add_stream("aac", 48000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "flt", "mono")
        silence.sample_rate, silence.pts = 48000, 0
        return [*audio.encode(silence), *audio.encode()]

    source = write_clip(tmp_path / "a.mov", [scene()] * 3, prepare=second_track)
    head, _, tail = source.read_bytes().rpartition(b"stsd")
    source.write_bytes(head + b"stsd" + tail.replace(b"mp4a", b"apac").replace(b"esds", b"free"))
    result, notes = rewritten(source)
    assert notes == ["its spatial audio track was dropped"]
    assert packets_of(result, audio=0) == packets_of(source, audio=0)


def with_extras(path, line="Hello"):
    cover = io.BytesIO()
    Image.fromarray(scene()).save(cover, "JPEG")

    def extras(file):
        subtitles = file.add_mux_stream("subrip", time_base=Fraction(1, 1000))
        file.add_attachment("a.ttf", "font/ttf", b"glyphs")
        file.add_attachment("cover.jpg", "image/jpeg", cover.getvalue())
        packet = av.Packet(line.encode())
        packet.stream, packet.time_base, packet.pts, packet.dts, packet.duration = (
            subtitles,
            Fraction(1, 1000),
            40,
            40,
            60,
        )
        return [packet]

    return write_clip(path, [scene()] * 4, prepare=extras), cover.getvalue()


def test_fonts_cover_art_and_subtitles_are_kept_or_converted_or_named(tmp_path):
    source, cover = with_extras(tmp_path / "a.mkv")
    result, notes = rewritten(source)
    with av.open(result) as file:
        assert [(font.name, font.data) for font in file.streams.attachments] == [("a.ttf", b"glyphs")]
    assert (notes, packets_of(result, video=1)[0][1]) == ([], cover)
    assert packets_of(result, subtitles=0) == packets_of(source, subtitles=0)

    result, notes = rewritten(source, ".mp4")
    assert notes == ["its subtitle track (subrip) was converted to mov_text", "its attachment a.ttf was dropped"]
    assert packets_of(result, video=1)[0][1] == cover
    assert (Fraction("0.04"), b"\0\5Hello") in packets_of(result, subtitles=0)
    assert packets_of(rewritten(result.rename(tmp_path / "b.mp4"), ".mkv")[0], video=1)[0][1] == cover


def boxes(content):
    while content:
        size, name = struct.unpack_from(">I4s", content)
        yield name, content[8:size]
        content = content[size:]


def tagged(path):
    tags = APPLE | {"title": "Zoë", "location": PLACE, "creation_time": "2020-01-01T08:00:00.000000Z"}
    muxer = {"container_options": {"movflags": "use_metadata_tags"}}
    return write_clip(path, [scene()] * 3, muxer=muxer, prepare=lambda file: file.metadata.update(tags))


@pytest.mark.parametrize("suffix", [".mov", ".mp4"])
def test_apples_keys_stand_where_apple_puts_them(tmp_path, suffix):
    result, _ = rewritten(tagged(tmp_path / "a.mov"), suffix)
    with av.open(result) as file:
        assert file.metadata.items() >= (APPLE | {"title": "Zoë"}).items()
        assert file.metadata["creation_time"].startswith("2020-01-01T08")
    meta = dict(boxes(dict(boxes(dict(boxes(result.read_bytes()))[b"moov"]))[b"meta"]))
    assert {key.decode() for _, key in boxes(meta[b"keys"][8:])} >= set(APPLE)


@pytest.mark.parametrize("frame_filter", [through_rgb, None])
@pytest.mark.parametrize("suffix", [".mov", ".mp4", ".mkv"])
def test_the_location_is_stripped_and_the_rest_stays(tmp_path, suffix, frame_filter):
    content = rewritten(tagged(tmp_path / "a.mov"), suffix, frame_filter, strip_location=True)[0].read_bytes()
    assert [word in content for word in (b"020.0", b"loci", b"\xa9xyz", b"iPhone")] == [False, False, False, True]


@pytest.mark.parametrize("strip_location", [False, True])
def test_xmp_is_kept(tmp_path, strip_location):
    source, uuid = write_clip(tmp_path / "a.mp4", [scene()]), bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
    xmp = b'<x:xmpmeta><rdf:Description xmp:Rating="5" exif:GPSLatitude="10,0.5N"/></x:xmpmeta>'
    source.write_bytes(source.read_bytes() + struct.pack(">I4s", 24 + len(xmp), b"uuid") + uuid + xmp)
    kept = dict(boxes(rewritten(source, strip_location=strip_location)[0].read_bytes()))[b"uuid"]
    assert (kept[:16], b'xmp:Rating="5"' in kept, b"10,0.5N" in kept) == (uuid, True, not strip_location)


def test_a_drones_subtitles_are_stripped_with_the_location(tmp_path):
    source, _ = with_extras(tmp_path / "a.mkv", "F/2.8, ISO 100, GPS (20.0001, 10.0001, 19)")
    result, notes = rewritten(source, frame_filter=None, strip_location=True)
    assert b"20.0001" not in result.read_bytes()
    assert notes == ["its subtitle track (subrip) was dropped, since it may tell the place"]
    assert packets_of(result, video=0) == packets_of(source, video=0)


@pytest.mark.parametrize(
    ("size", "codec", "layout", "profile"),
    [
        ((48, 64), "libx264", "yuvj420p", "High"),
        ((48, 64), "mjpeg", "yuvj422p", "High"),
        ((48, 64), "png", "rgba", "High"),
        ((48, 64), "png", "gray", "High"),
        ((47, 63), "libx264", "yuv444p", "High 4:4:4 Predictive"),
        ((48, 64), "libx264", "yuv420p10le", "Main 10"),
        ((48, 64), "prores", "yuv422p10le", "Rext"),
    ],
)
def test_the_profile_is_one_that_browsers_play_unless_the_input_needs_more(tmp_path, size, codec, layout, profile):
    source = write_clip(tmp_path / "a.mov", [scene(*size)] * 2, codecs=(codec, None), pix_fmt=layout)
    result, _ = rewritten(source)
    with av.open(result) as file:
        assert file.streams.video[0].profile == profile
    assert np.abs(pixels_of(result) - pixels_of(source)).mean() < 3.5


@pytest.mark.parametrize(("color_range", "stored"), [(1, (16, 235)), (2, (0, 255))])
def test_grey_is_read_by_its_range(tmp_path, color_range, stored):
    frame = av.VideoFrame.from_ndarray(np.repeat(np.uint8(stored), 32 * 64).reshape(64, 64), "gray")
    frame.color_range = color_range
    source = write_clip(tmp_path / "a.mkv", [frame], codecs=("ffv1", None), pix_fmt="gray", color_range=color_range)
    assert next(read_frames(source))[1][[4, -4], 4].tolist() == [[0] * 3, [255] * 3]
    assert pixels_of(rewritten(source)[0])[0, [4, -4], 4, 1] == pytest.approx([0, 255], abs=1)


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_each_field_of_interlaced_video_becomes_a_frame(tmp_path, order):
    moments = np.zeros((8, 64, 96, 3), np.uint8)
    for moment, pixels in enumerate(moments):
        pixels[:, 8 * moment : 8 * moment + 8] = 200
    woven, late = moments[::2].copy(), slice(order == "tff", None, 2)
    woven[:, late] = moments[1::2, late]
    graph = av.filter.Graph()
    buffer = graph.add_buffer(width=96, height=64, format="yuv420p", time_base=Fraction(1, 25))
    graph.link_nodes(buffer, graph.add("setfield", order), graph.add("buffersink")).configure()
    frames = [
        graph.push(av.VideoFrame.from_ndarray(p, "rgb24").reformat(format="yuv420p")) or graph.pull() for p in woven
    ]
    result, notes = rewritten(write_clip(tmp_path / "a.mp4", frames, options={"flags": "+ildct"}))
    assert [frame.time for frame in frames_of(result)] == pytest.approx(np.arange(8) / 50)
    assert np.abs(pixels_of(result) - moments)[1:-1].mean() < 3
    assert notes == ["it was deinterlaced"]


def test_frames_are_read_upright_with_square_pixels(tmp_path):
    frames = [scene(seed=seed) for seed in range(5)]
    source = write_clip(tmp_path / "a.mp4", frames, rotation=-90, sample_aspect_ratio=Fraction(3, 2))
    ((time, pixels),) = read_frames(source, side=48, only={3})
    expected = Image.fromarray(frames[3]).resize((48, 24)).rotate(-90, expand=True)
    assert (time, count_frames(source)) == (pytest.approx(0.12), 5)
    assert np.abs(pixels.astype(int) - expected).mean() < 4


@pytest.mark.parametrize("key_frames", ["2", "250"])
def test_samples_span_the_clip_and_pass_over_black(tmp_path, key_frames):
    frames = [scene() * 0] * 10 + [scene() // 2 + level for level in range(0, 120, 3)]
    source = write_clip(tmp_path / "a.mp4", frames, options={"g": key_frames, "sc_threshold": "0"})
    levels = [pixels.mean() - (scene() // 2).mean() for pixels in sample_frames(source)]
    assert levels == pytest.approx([15, 45, 75, 105], abs=8)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_cut_video_is_named_and_leaves_nothing(cli, tmp_path, suffix):
    source = write_clip(tmp_path / f"a{suffix}", noisy(dark(), 60))
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    status, _, errors = cli("enhance", source)
    assert (status != 0, "cut short" in errors, list(tmp_path.glob("*"))) == (True, True, [source])


def test_a_recording_that_starts_between_key_frames_is_read_from_the_next(tmp_path):
    source = write_clip(tmp_path / "a.ts", noisy(scene(), 30), options={"g": "10", "sc_threshold": "0"})
    content = source.read_bytes()
    source.write_bytes(content[len(content) // 188 // 6 * 188 :])
    assert np.abs(pixels_of(rewritten(source, ".mp4")[0]) - noisy(scene(), 30)[10:]).mean() < 5


def test_transparency_is_refused(tmp_path):
    frame = av.VideoFrame.from_ndarray(np.full((16, 16, 4), 128, np.uint8), "rgba")
    with pytest.raises(ZooError, match="transparency"):
        rewritten(write_clip(tmp_path / "a.mov", [frame], codecs=("png", None), pix_fmt="rgba"))


def test_a_playlist_named_as_a_video_is_not_followed(tmp_path):
    write_clip(tmp_path / "other.mp4", [dark()] * 3)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ZooError, match="no video"):
        rewritten(tmp_path / "a.mp4")


def test_without_pyav_video_says_what_it_lacks(tmp_path):
    source = write_clip(tmp_path / "a.mp4", [dark()])
    result = python("-c", "import sys; sys.modules['av'] = None; from zoo.cli import main; main()", "enhance", source)
    assert ("video needs PyAV" in result.stderr, "Traceback" in result.stderr) == (True, False)
