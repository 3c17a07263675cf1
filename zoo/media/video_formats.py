"""The containers that the zoo reads and writes. Nothing here imports PyAV."""

from pathlib import Path
from typing import NamedTuple

from zoo.errors import ZooError


class VideoFormat(NamedTuple):
    """A container, in FFmpeg's names. Of each list of codecs, the first is the one that other tracks are converted to.

    video, audio, subtitles: the codecs that its players expect.
    deep: the codec for more than 8 bits.
    """

    muxer: str
    demuxer: str
    video: tuple[str, ...]
    deep: str | None
    audio: tuple[str, ...]
    subtitles: tuple[str, ...] = ()


_COMMON = "h264", "hevc", "av1", "vp9", "mpeg4"
_PCM = "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"
_MP4 = VideoFormat("mp4", "mov", _COMMON, "hevc", ("aac", "mp3", "opus", "flac", "alac"), ("mov_text",))
_MOV = _MP4._replace(muxer="mov", video=("h264", "hevc", "prores"), audio=("aac", "mp3", "alac", "ac3", "eac3", *_PCM))
_3GP = VideoFormat("3gp", "mov", ("h264", "h263"), "h264", ("aac", "amr_nb", "amr_wb"), ("mov_text",))
_MKV = VideoFormat(
    "matroska",
    "matroska",
    (*_COMMON, "vp8", "prores", "mpeg2video", "mjpeg"),
    "hevc",
    ("aac", "mp3", "mp2", "opus", "vorbis", "flac", "alac", "ac3", "eac3", "dts", "truehd", *_PCM),
    ("ass", "subrip", "webvtt", "hdmv_pgs_subtitle", "dvd_subtitle", "dvb_subtitle"),
)
_TS = VideoFormat("mpegts", "mpegts", ("h264", "hevc", "mpeg2video"), "hevc", ("aac", "mp3", "mp2", "ac3", "eac3"))

VIDEO_FORMATS = {
    **dict.fromkeys((".mp4", ".m4v"), _MP4),
    **dict.fromkeys((".ts", ".mts", ".m2ts", ".m2t"), _TS),
    **dict.fromkeys((".mpg", ".mpeg", ".vob"), VideoFormat("vob", "mpeg", ("mpeg2video",), None, ("mp2", "ac3"))),
    ".mov": _MOV,
    ".mkv": _MKV,
    ".webm": VideoFormat("webm", "matroska", ("vp9", "vp8", "av1"), "av1", ("opus", "vorbis"), ("webvtt",)),
    ".avi": VideoFormat("avi", "avi", ("h264",), "h264", ("mp3", "ac3", "pcm_s16le")),
    ".3gp": _3GP,
    ".3g2": _3GP._replace(muxer="3g2"),
    ".flv": VideoFormat("flv", "flv", ("h264",), "h264", ("aac",)),
    ".wmv": VideoFormat("asf", "asf", ("wmv2",), None, ("wmav2",)),
}
# Clips that a folder's owner would miss, so they are refused by name and not passed over.
OTHER_VIDEO_SUFFIXES = frozenset((".braw", ".dv", ".insv", ".mxf", ".ogv", ".r3d", ".rm", ".rmvb"))
VIDEO_SUFFIXES = frozenset({*VIDEO_FORMATS, *OTHER_VIDEO_SUFFIXES})


def video_format_of(target: Path) -> VideoFormat:
    if target.suffix.lower() not in VIDEO_FORMATS:
        raise ZooError(f"{target}: end a video's name in one of {', '.join(sorted(VIDEO_FORMATS))}")
    return VIDEO_FORMATS[target.suffix.lower()]
