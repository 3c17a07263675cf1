"""How far tiled output is from whole-image output, in 255ths: python benchmarks/tiling.py [MODEL ...]"""

import sys

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter
from skimage.data import coffee

import zoo

WIDTH, HEIGHT, WINDOW = 2048, 1152, 32  # past the size up to which a photo is seen whole

if __name__ == "__main__":
    noise = np.random.default_rng(0).normal(0, 0.005, (HEIGHT, WIDTH, 3))
    photo = np.asarray(Image.fromarray(coffee()).resize((WIDTH, HEIGHT))) / 255
    ramp = np.add.outer(np.linspace(0, 0.2, HEIGHT), np.linspace(0.1, 0.7, WIDTH))[..., None] * (1, 0.9, 0.8)
    for name in sys.argv[1:] or ("swift-lowlight", "glfs", "merid", "fi-gaussian"):
        model, errors = zoo.build(name), []
        for clear, grain in ((photo, noise), (ramp, 0)):
            degraded = ((clear * 0.5 + 0.42 if model.task == "dehaze" else clear / 7) + grain).clip(0, 1)
            errors.append(255 * (model.restore(degraded) - model.restore(degraded, tile=WIDTH)))
        means = [np.abs(uniform_filter(error, (WINDOW, WINDOW, 1))).max() for error in errors]
        inner = errors[1][WINDOW:-WINDOW, WINDOW:-WINDOW]  # every tile border, without the photo's own
        step = max(np.abs(np.diff(inner, axis=axis).mean(1 - axis)).max() for axis in (0, 1))
        print(f"| `{name}` | {means[0]:.2f} | {means[1]:.2f} | {step:.2f} |", flush=True)
