"""The tables of scores in the README and docs/benchmarks.md, written from the shipped cards between their markers."""

import re
from pathlib import Path

import peers
from sets import SETS

from zoo.models.markdown import table
from zoo.recipes.parsing import read

ROOT = Path(__file__).parents[1]
HEADINGS = {
    "lowlight": "Dark photos",
    "dehaze": "Haze",
    "lom-tenth": "LOM (another camera)",
    "lol": "LOL",
    "i_haze": "I-HAZE (real haze)",
    "hsts": "HSTS",
    "sots_tenth": "SOTS outdoor, a tenth",
    "reside_indoor": "RESIDE indoor",
    "good_photos": "Good photos",
}
LEGEND = (
    "RGB PSNR in dB, with no correction from the reference. Where test pictures show scenes that a model trained on, "
    "brackets give how many are such twins, and the mean of the rest."
)


def shipped_results(task):
    """Of each 2D model for a task, the default first."""
    recipes = {path.parent.name: read(path) for path in sorted(ROOT.glob("model_cards/*/recipe.yaml"))}
    names = sorted(recipes, key=lambda name: not name.startswith("swift"))
    return {
        name: recipes[name]["results"]
        for name in names
        if recipes[name]["task"] == task and "scene" not in recipes[name]
    }


def cell(results, name, with_ssim):
    if not (scores := results["scores"].get(name)):
        return ""
    text = f"{scores['psnr']:.2f}" + (f" / {scores['ssim']:.3f}" if with_ssim else "")
    if leak := results.get("leaks", {}).get(name):
        rest = f"; {leak['psnr']:.2f}" if "psnr" in leak else ""
        text += f" ({leak['twins']:g} of {leak['pictures']:g} twins{rest})"
    return text


def task_table(task, full):
    sets = SETS[task]
    rows = [
        [f"`{model}`", *(cell(results, name, full) for name in sets)]
        for model, results in shipped_results(task).items()
    ]
    for peer, scores in peers.SCORES[task].items() if full else ():
        rows.append([peer, *(" / ".join(map(str, scores.get(name, ()))) for name in sets)])
    return table([HEADINGS[name] for name in (task, *sets)], rows)


def pages():
    """Each page's path, and the text that it should have."""
    written = {}
    for path, full in ((ROOT / "README.md", False), (ROOT / "docs/benchmarks.md", True)):
        blocks = [*(task_table(task, full) for task in SETS), *([] if full else [LEGEND])]
        before, *after = re.split(r"(?<=<!-- scores -->\n).*(?=<!-- /scores -->)", path.read_text(), flags=re.S)
        written[path] = ("\n" + "\n\n".join(blocks) + "\n\n").join([before, *after])
    return written


def write_pages():
    for path, text in pages().items():
        path.write_text(text)


if __name__ == "__main__":
    write_pages()
