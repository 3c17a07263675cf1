"""Writing video: a clip again with a new picture, or a new one from frames."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from zoo.files import atomic
from zoo.media.video_encoding import ENCODERS, PictureEncoder
from zoo.media.video_formats import VideoFormat, video_format_of
from zoo.media.video_frames import BT709, LEFT, LIMITED, ClipFrame, av
from zoo.media.video_reading import BROADCAST, Clip, codec_of, open_clip, open_container, require_av
from zoo.media.video_tags import append_keys, track_tags
from zoo.media.video_tracks import Tracks, copy_packet

BLU_RAY_SOUND = ("ac3", "eac3", "dts", "truehd")

# A clip's frames, to each frame with its new pixels, or with None if it keeps its own. It may read ahead.
FrameFilter = Callable[[Iterator[ClipFrame]], Generator[tuple[ClipFrame, np.ndarray | None], None, None]]


def rewrite_video(
    source: Path,
    target: Path,
    frame_filter: FrameFilter | None,
    report: Callable[[float], None],
    strip_location: bool = False,
    draft: Path | None = None,
) -> list[str]:
    """Write a clip in the container that `target` names, and return notes on what could not be kept as it was.

    Without a filter the picture is copied, if the container holds it. `report` is told the share that is done.
    A caller that moves the file into place itself names the `draft` to write.
    """
    kind = video_format_of(target)
    with open_clip(source) as clip, nullcontext(draft) if draft else atomic(target) as path:
        tags = track_tags(clip, strip_location)
        with av.open(path, "w", kind.muxer, container_options=_muxer_options(clip, kind, target)) as writer:
            writer.metadata.update(tags)
            if kind.muxer == "avi" and "creation_time" in tags:
                writer.metadata.setdefault("date", tags["creation_time"])  # the only one that it stores
            writer.set_chapters(clip.container.chapters())
            if frame_filter is None and _can_copy(clip, kind, strip_location):
                notes = _copy(clip, kind, writer, report, strip_location)
            else:
                notes = _encode(clip, kind, writer, frame_filter or _unchanged, report, strip_location)
        if kind.demuxer == "mov":
            with open_container(path) as written:
                known = {key.lower() for key in written.metadata}
            if missing := {key: value for key, value in tags.items() if key.lower() not in known}:
                append_keys(path, missing)
        return list(dict.fromkeys(notes)) + ["it has damaged parts, which were passed over"] * clip.damaged


def _muxer_options(clip: Clip, kind: VideoFormat, target: Path) -> dict[str, str]:
    options = {}
    if clip.demuxer in BROADCAST and kind.demuxer not in BROADCAST:  # whose clock starts anywhere
        options["output_ts_offset"] = f"{-clip.start:.6f}"
    if target.suffix.lower() in (".mts", ".m2ts"):  # AVCHD's longer packets, in which other sound has no name
        options["mpegts_m2ts_mode"] = str(int(all(codec_of(s) in BLU_RAY_SOUND for s in clip.container.streams.audio)))
    if kind.demuxer == "mov":
        options["strict"] = "unofficial"  # or a copied picture loses its Dolby Vision and 360-degree boxes
    return options


def _can_copy(clip: Clip, kind: VideoFormat, strip_location: bool) -> bool:
    if strip_location and clip.demuxer == "mpegts":  # a camcorder writes its position inside the picture's stream
        return False
    # AVI has no times of presentation, and an MPEG program stream has them for few frames.
    timed = (clip.demuxer == "avi") == (kind.muxer == "avi") and clip.demuxer != "mpeg"
    native = clip.demuxer == kind.demuxer and clip.source.suffix.lower()[1:] == kind.muxer
    return timed and (native or codec_of(clip.video) in kind.video)


def _copy(clip: Clip, kind: VideoFormat, writer: Any, report: Callable[[float], None], strip: bool) -> list[str]:
    copy = writer.add_stream_from_template(clip.video, opaque=True)
    if codec_of(clip.video) == "hevc" and kind.demuxer == "mov":
        copy.codec_context.codec_tag = "hvc1"
    copy.metadata.update(track_tags(clip.video, strip))
    tracks = Tracks(clip, kind, writer, strip)
    for packet in clip.packets():
        if packet.stream is clip.video:
            writer.mux(copy_packet(copy, packet))
            report(clip.progress)
        else:
            tracks.carry(packet)
    return tracks.notes


def _encode(
    clip: Clip, kind: VideoFormat, writer: Any, frame_filter: FrameFilter, report: Callable[[float], None], strip: bool
) -> list[str]:
    encoder = PictureEncoder(clip, kind, writer)
    encoder.stream.metadata.update(track_tags(clip.video, strip))
    tracks = Tracks(clip, kind, writer, strip)
    with closing(frame_filter(clip.frames(tracks.carry))) as filtered:
        for frame, restored in filtered:
            encoder.write(frame, restored)
            report(clip.progress)
    encoder.flush()
    return encoder.notes + tracks.notes


def _unchanged(frames: Iterator[ClipFrame]) -> Generator[tuple[ClipFrame, None], None, None]:
    return ((frame, None) for frame in frames)


def write_video(frames: Iterable[np.ndarray], target: Path, rate: int = 30) -> None:
    """A new video of 8-bit RGB frames. An odd last row or column is dropped, since players want even sizes."""
    require_av()
    kind = video_format_of(target)
    encoder, options = ENCODERS[kind.video[0]]
    with atomic(target) as draft, av.open(draft, "w", kind.muxer) as writer:
        stream = writer.add_stream(encoder, rate, options)
        context = stream.codec_context
        context.pix_fmt, context.colorspace, context.color_range = "yuv420p", BT709, LIMITED
        for number, pixels in enumerate(frames):
            height, width = (max(side - side % 2, 2) for side in pixels.shape[:2])
            if not number:
                context.height, context.width = height, width
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[:height, :width]), "rgb24")
            frame.chroma_location = LEFT
            writer.mux(stream.encode(frame.reformat(context.width, context.height, "yuv420p", dst_colorspace=BT709)))
        writer.mux(stream.encode())
