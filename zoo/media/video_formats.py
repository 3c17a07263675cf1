"""The containers that the zoo reads and writes. Nothing here imports PyAV."""

# A suffix to FFmpeg's muxer.
VIDEO_FORMATS = {
    **dict.fromkeys((".mp4", ".m4v"), "mp4"),
    **dict.fromkeys((".ts", ".mts", ".m2ts", ".m2t"), "mpegts"),
    **dict.fromkeys((".mpg", ".mpeg"), "vob"),
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
    ".3gp": "3gp",
    ".3g2": "3g2",
    ".flv": "flv",
    ".wmv": "asf",
}
# Clips that a folder's owner would miss, so they are refused by name and not passed over.
OTHER_VIDEO_SUFFIXES = frozenset((".braw", ".dv", ".insv", ".mxf", ".ogv", ".r3d", ".rm", ".rmvb", ".vob"))
VIDEO_SUFFIXES = frozenset({*VIDEO_FORMATS, *OTHER_VIDEO_SUFFIXES})
