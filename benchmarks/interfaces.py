"""Time the other ways in, each as one whole command: python benchmarks/interfaces.py [JOB ...]

Prints JSON lines. The pictures are of 12 MP, with the same dark scene in each.
"""

import json
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from speed import make_photo, run

SMALL_FILES, PAIRS = 2000, 10
PAIRED = "--inputs", "low", "--targets", "high"
JOBS = {
    "jpeg": ("enhance", "a.jpg", "-o", "out/"),
    "controls": ("enhance", "a.jpg", "-o", "adjusted/", "--exposure", "0.5", "--shadows", "0.5"),
    "denoise": ("enhance", "a.jpg", "-o", "denoised/", "--denoise", "1"),
    "png": ("enhance", "a.png", "-o", "out/"),
    "tiff16": ("enhance", "a.tif", "-o", "out/"),
    "heic": ("enhance", "a.heic", "-o", "out/"),
    "raw": ("enhance", "raw.dng", "-o", "out/", "--force"),
    "small": ("fix", "small", "-o", "out/"),
    "eval": ("eval", "swift-lowlight", *PAIRED),
    "adapt": ("adapt", "swift-lowlight", *PAIRED, "-o", "adapted"),
    "explain": ("explain", "a.jpg", "-o", "explained.png"),
}


def write_inputs(photo, jobs):
    import numpy as np
    import pillow_heif
    import tifffile
    from PIL import Image
    from skimage.data import coffee

    image = Image.open(photo)
    pixels = np.asarray(image)
    deep = pixels * np.uint16(256) + np.random.default_rng(0).integers(256, size=pixels.shape, dtype=np.uint16)
    Path("a.jpg").write_bytes(Path(photo).read_bytes())
    image.save("a.png", compress_level=1)
    tifffile.imwrite("a.tif", deep, photometric="rgb")
    if "heic" in jobs:
        pillow_heif.from_pillow(image).save("a.heic", quality=50, enc_params={"preset": "ultrafast"})
    rows, columns = np.indices(pixels.shape[:2], sparse=True)
    bayer = np.uint16(65535 * (deep[rows, columns, rows % 2 + columns % 2] / 65535) ** 2.2)
    # The pattern's size and colours, the DNG version, and the camera's make.
    tags = [(33421, 3, 2, (2, 2)), (33422, 1, 4, (0, 1, 1, 2)), (50706, 1, 4, (1, 4, 0, 0)), (271, 2, 0, "Camera")]
    tifffile.imwrite("raw.dng", bayer, photometric="cfa", extratags=tags)
    folders = {"small": (image.resize((320, 240)), SMALL_FILES), "low": (image.resize((600, 400)), PAIRS)}
    for folder, (picture, count) in (folders | {"high": (Image.fromarray(coffee()), PAIRS)}).items():
        Path(folder).mkdir()
        for number in range(count):
            picture.save(f"{folder}/{number}.jpg", quality=92)


def main(jobs):
    with TemporaryDirectory() as scratch, chdir(scratch):
        run(__file__, "--inputs", make_photo(Path(scratch), "12MP", "lowlight"), *jobs)
        for job in jobs:
            started = time.perf_counter()
            peak = run("-m", "zoo", *JOBS[job])[1]
            row = {"job": job, "seconds": round(time.perf_counter() - started, 2), "gb": round(peak, 2)}
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--inputs", photo, *jobs]:
            write_inputs(photo, jobs)
        case jobs:
            main(jobs or list(JOBS))
