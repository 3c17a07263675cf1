"""Speed, memory and flicker on a static, noisy clip, start-up included: python benchmarks/video.py [CLIP ...]"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from speed import run, yardstick

CLIPS = {  # the command, width, height and frames
    "720p": ("enhance", 1280, 720, 100),
    "720p-hazy": ("dehaze", 1280, 720, 100),
    "4K": ("enhance", 3840, 2160, 25),
    "1080p-HLG": ("enhance", 1920, 1080, 25),
}


def write_clip(name, path):
    import av
    import numpy as np
    from PIL import Image
    from skimage.data import coffee

    command, width, height, count = CLIPS[name]
    clear, rng = np.asarray(Image.fromarray(coffee()).resize((width, height)), np.float32), np.random.default_rng(0)
    scene = clear * 0.15 if command == "enhance" else clear * 0.5 + 110
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "20", "preset": "veryfast"})
        context = stream.codec_context
        context.width, context.height = width, height
        if name.endswith("HLG"):
            context.pix_fmt, context.color_primaries, context.color_trc = "yuv420p10le", 9, 18
        for _ in range(count):
            frame = (scene + 3 * rng.standard_normal(scene.shape, np.float32)).clip(0, 255).astype(np.uint8)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode())


def largest_step(path):
    """Between the mean levels of neighbouring frames, in 255ths."""
    import av
    import numpy as np

    with av.open(path) as file:
        return np.abs(np.diff([frame.to_ndarray(format="rgb24").mean() for frame in file.decode(video=0)])).max()


def main(names):
    with TemporaryDirectory() as scratch:
        unit = yardstick(Path(scratch))
        for name in names:
            source, target = Path(scratch, f"{name}.mp4"), Path(scratch, f"{name}-out.mp4")
            run(__file__, name, "--write", source)  # apart, since a child inherits its parent's peak memory
            started = time.perf_counter()
            peak = run("-m", "zoo", CLIPS[name][0], source, "-o", target, "--force")[1]
            rate = CLIPS[name][3] / (time.perf_counter() - started)
            figures = {"fps": rate, "frames_per_yardstick": rate * unit, "yardstick_s": unit, "gb": peak}
            figures["largest_step"] = float(run(__file__, "--step", target)[0])
            print(json.dumps({"clip": name} | {key: round(value, 2) for key, value in figures.items()}), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", default=list(CLIPS), help=", ".join(CLIPS))
    parser.add_argument("--write", help=argparse.SUPPRESS)
    parser.add_argument("--step", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_clip(arguments.clips[0], arguments.write)
    elif arguments.step:
        print(largest_step(arguments.step))
    else:
        main(arguments.clips)
