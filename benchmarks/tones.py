"""The Swift models on backlight, nights, highlights and time stamps: python benchmarks/tones.py [MODEL ...]"""

import sys

import numpy as np
from PIL import Image
from sets import data_folder

import zoo

BACKLIT, NIGHTS = ("07", "10", "36", "44"), ("08", "12", "27")
VERY_DARK = 7  # a mean, of 255


def read(folder):
    return {path.stem: np.array(Image.open(path).convert("RGB")) for path in sorted((data_folder() / folder).iterdir())}


def darkest_quarter(before, after):
    """The mean of both over the quarter of the pixels that were darkest."""
    grey = before.mean(2)
    darkest = grey <= np.quantile(grey, 0.25)
    return before[darkest].mean(), after[darkest].mean()


def clipped(pixels):
    return 100 * (pixels.max(2) >= 250).mean()


def lowlight(model):
    photos = read("photos/dark")
    results = {name: model.restore(pixels) for name, pixels in photos.items()}
    quarters = {name[-2:]: darkest_quarter(photos[name], results[name]) for name in photos}
    print("backlit, gain in the darkest quarter:", *(f"{quarters[n][1] / quarters[n][0]:.1f}" for n in BACKLIT))
    print("nights, level of the darkest quarter:", *(f"{quarters[n][1]:.0f}" for n in NIGHTS))
    print(f"most growth in clipped pixels: {max(clipped(results[n]) - clipped(photos[n]) for n in photos):.1f} points")
    for folder in ("hsts/clear", "photos/bright", "reside_indoor/clear"):
        dark = [np.uint8(np.round(pixels * (VERY_DARK / pixels.mean()))) for pixels in read(folder).values()]
        means = [model.restore(pixels).mean() for pixels in dark]
        print(f"{folder} at mean {VERY_DARK}: mean {np.mean(means):.0f}, least {min(means):.0f}")


def stamped(pixels):
    """With a black plate over 1.5% of it, near the bottom right."""
    (height, width), marked = pixels.shape[:2], pixels.copy()
    marked[round(0.92 * height) : round(0.97 * height), round(0.67 * width) : round(0.97 * width)] = 0
    return marked


def dehaze(model):
    pairs = zip(read("hsts/hazy").values(), read("hsts/clear").values(), strict=True)
    errors = [np.mean((model.restore(stamped(hazy)) / 255 - stamped(clear) / 255) ** 2) for hazy, clear in pairs]
    print(f"HSTS under a stamp: {np.mean(-10 * np.log10(errors)):.2f} dB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("swift-lowlight", "swift-dehaze"):
        model = zoo.build(name)
        {"lowlight": lowlight, "dehaze": dehaze}[model.task](model)
