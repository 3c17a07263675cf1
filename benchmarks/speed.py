"""Time the zoo beside the yardstick, Retinexformer at 600x400. Each figure comes from a process of its own.

python benchmarks/speed.py --defaults                 what a user waits for with the default models, in yardsticks
python benchmarks/speed.py [--sizes ...] [MODEL ...]  each model's time and memory

Both print JSON lines.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

SIZES = {
    "600x400": (600, 400),
    "1080p": (1920, 1080),
    "12MP": (4000, 3000),
    "24MP": (6000, 4000),
    "100MP": (12240, 8160),
}
ENOUGH_SECONDS, MOST_RUNS = 3, 100
YARDSTICK = "yardstick"
FOLDER = 8  # photos


def write_photo(path, width, height, task):
    import pyvips
    from skimage.data import coffee

    image = pyvips.Image.new_from_array(coffee(), interpretation="srgb").thumbnail_image(
        width, height=height, size="force"
    )
    image = {"dehaze": image * 0.5 + 110, "fine": image}.get(task, image * 0.15)
    (image + pyvips.Image.gaussnoise(width, height, mean=0, sigma=2, seed=1)).cast("uchar").jpegsave(path, Q=92)


def timed(call):
    """The median of as many runs as fit a few seconds, after the first unless one is all that fits."""
    times = []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_RUNS:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return median(times[1:] or times)


def in_python(name, photo):
    """`model(x)` at 600x400, and `model.restore(array)` for larger photos."""
    import torch

    import zoo
    from zoo.media.reading import read_picture

    pixels = read_picture(Path(photo)).rgb()
    if name == YARDSTICK:
        from spandrel.architectures.RetinexFormer import RetinexFormer

        model = RetinexFormer(n_feat=40, stage=1, num_blocks=[1, 2, 2]).eval()
    else:
        model = zoo.build(name, pretrained=name in zoo.list_models())
    if pixels.shape[1::-1] != SIZES["600x400"]:
        return timed(lambda: model.restore(pixels))
    image = (torch.tensor(pixels).permute(2, 0, 1)[None] / 255).contiguous()
    with torch.inference_mode():
        model(image)
        return median(timed(lambda: model(image)) for _ in range(1 if name in zoo.list_models() else 3))


def through_function(photo):
    import zoo
    from zoo.media.reading import read_picture

    pixels = read_picture(Path(photo)).rgb()
    return timed(lambda: zoo.enhance(pixels))


def run(*arguments):
    """A process's output, and its peak memory in GB."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return output, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def make_photo(scratch, size, task):
    photo = scratch / f"{size}-{task}.jpg"
    if not photo.exists():
        run(__file__, "--photo", photo, size, task)  # apart, since a child inherits its parent's peak memory
    return photo


def yardstick(scratch):
    return float(run(__file__, "--one", YARDSTICK, make_photo(scratch, "600x400", "lowlight"))[0])


def command(*words, expected=None):
    """A command's seconds and peak GB, with a fresh folder for `-o` each time. It must do the `expected` action."""
    peaks = []

    def once():
        with TemporaryDirectory() as out:
            lines, peak = run("-m", "zoo", *words, "-o", f"{out}/", "--json")
        actions = {json.loads(line)["action"] for line in lines.splitlines()}
        assert expected is None or actions == {expected}, f"{words}: {actions}"
        peaks.append(peak)

    return timed(once), max(peaks)


def measure(name, size, task, scratch, ways):
    photo, row = make_photo(scratch, size, task), {"model": name, "size": size}
    if "python" in ways:
        seconds, peak = run(__file__, "--one", name, photo)
        row |= {"python_s": round(float(seconds), 4), "python_gb": round(peak, 2)}
    if "command" in ways and task:
        seconds, peak = command("dehaze" if task == "dehaze" else "enhance", photo, "-m", name, "--force")
        row |= {"command_s": round(seconds, 2), "command_gb": round(peak, 2)}
    print(json.dumps(row), flush=True)


def measure_defaults(scratch):
    dark, hazy, fine = (make_photo(scratch, "12MP", task) for task in ("lowlight", "dehaze", "fine"))
    (scratch / "roll").mkdir()
    for number in range(FOLDER):
        shutil.copyfile(dark, scratch / "roll" / f"{number}.jpg")
    unit = yardstick(scratch)
    times = {
        YARDSTICK: unit,
        "12 MP, zoo enhance": command("enhance", dark, expected="brightened")[0],
        "12 MP, zoo dehaze": command("dehaze", hazy, expected="dehazed")[0],
        "12 MP, zoo fix": command("fix", dark, expected="brightened")[0],
        "12 MP, each of a folder": command("fix", scratch / "roll", expected="brightened")[0] / FOLDER,
        "12 MP and fine, zoo fix": command("fix", fine, expected="copied")[0],
        "600x400, zoo.enhance": float(run(__file__, "--function", make_photo(scratch, "600x400", "lowlight"))[0]),
    }
    for job, seconds in times.items():
        print(json.dumps({"job": job, "seconds": round(seconds, 4), "yardsticks": float(f"{seconds / unit:.3g}")}))


def main():
    from zoo.listing import list_recipes

    tasks = {row["name"]: row["task"] for row in list_recipes(variants=False) if row["trained"]}
    del tasks["merid-gs"]  # its 2D network is merid
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=[YARDSTICK, "glfs-paper", *tasks])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["600x400", "1080p", "12MP"])
    parser.add_argument("--ways", nargs="+", choices=["python", "command"], default=["python", "command"])
    parser.add_argument("--defaults", action="store_true")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if arguments.defaults:
            return measure_defaults(Path(scratch))
        for name in arguments.models:
            for size in arguments.sizes if name in tasks else ["600x400"]:
                measure(name, size, tasks.get(name, ""), Path(scratch), arguments.ways)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--one", name, photo]:
            print(in_python(name, photo))
        case ["--function", photo]:
            print(through_function(photo))
        case ["--photo", path, size, task]:
            write_photo(path, *SIZES[size], task)
        case _:
            main()
