"""Frames a second and flicker on a static, noisy 720p clip: python benchmarks/video.py"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image
from skimage.data import coffee
from speed import run

FRAMES = 100


def write_clip(path, scene):
    rng = np.random.default_rng(0)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "20", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = scene.shape[:2]
        for _ in range(FRAMES):
            frame = (scene + 3 * rng.standard_normal(scene.shape, np.float32)).clip(0, 255).astype(np.uint8)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode())


if __name__ == "__main__":
    clear = np.asarray(Image.fromarray(coffee()).resize((1280, 720)), np.float32)
    for command, scene in (("enhance", clear * 0.15), ("dehaze", clear * 0.5 + 110)):
        with TemporaryDirectory() as scratch:
            source, target = Path(scratch, "in.mp4"), Path(scratch, "out.mp4")
            write_clip(source, scene)
            started = time.perf_counter()
            peak = run("-m", "zoo", command, source, "-o", target)[1]
            rate = FRAMES / (time.perf_counter() - started)
            with av.open(str(target)) as file:
                means = [frame.to_ndarray(format="rgb24").mean() for frame in file.decode(video=0)]
        print(
            f"{command}: {rate:.1f} frames a second, {peak:.2f} GB, largest step {np.abs(np.diff(means)).max():.2f}/255"
        )
