"""What the page says, as HTML. A file's name is a user's text, and is escaped."""

import base64
import io
import os
from collections import Counter
from collections.abc import Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image

from zoo import catalogue
from zoo.errors import listed
from zoo.models.layout import GRAPH_FILES
from zoo.page.visit import Drop, Restoration, Run
from zoo.recipes.inheritance import RECIPE_FILE, resolve
from zoo.restoring.batch import Outcome

AUTOMATIC = "Automatic: dark, hazy or fine"
PURPOSES = {"lowlight": "dark photos", "dehaze": "hazy photos"}
ACTIONS = {"copied": "looks fine, so it is unchanged", "stripped": "looks fine, so only its location is removed"}
COUNTED = {"copied": "fine as they are", "stripped": "fine, without their location"}
PLAYABLE = (".mp4", ".m4v", ".mov", ".webm", ".mkv")
MOST_PROBLEMS = 10


def model_choices(first: str | None) -> list[tuple[str, str]]:
    """Labels and names; the automatic choice has no name. A model is fast if it ships graphs for ONNX Runtime."""
    fast = {name: (folder / GRAPH_FILES[0]).is_file() for name, folder in catalogue.models().items()}
    labels = {}
    for name in sorted(fast, key=lambda name: not fast[name]):
        recipe = resolve(catalogue.models()[name] / RECIPE_FILE)
        if not recipe.get("scene"):  # a pipeline's network is listed under its own name
            labels[name] = f"{name}: {PURPOSES.get(recipe['task'], recipe['task'])}, {'fast' if fast[name] else 'slow'}"
    labels = {"": AUTOMATIC} | ({first: first} if first else {}) | labels
    return [(label, name) for name, label in labels.items()]


def problem(text: str, drop: Drop | None = None) -> str:
    return f'<p class="problem">{escape(_without_folders(text, drop) if drop else text)}</p>'


def summary(run: Run, drop: Drop, made_from: str) -> str:
    """With the link that the Download button follows for as long as the controls stand as `made_from` says."""
    outcomes, parts = [done.outcome for done in run.done], []
    if len(outcomes) > 1:
        counts = Counter(COUNTED.get(outcome.action, outcome.action) for outcome in outcomes)
        parts.append(f"<p>{len(outcomes)} files: {', '.join(f'{n} {action}' for action, n in counts.items())}.</p>")
    errors = [outcome.error for outcome in outcomes if outcome.error]
    parts += [problem(error, drop) for error in errors[:MOST_PROBLEMS]]
    if run.passed_over:
        parts.append(f"<p>Not photos or clips: {escape(listed([path.name for path in run.passed_over]))}</p>")
    if run.download:
        link = f'href="{_address(run.download)}" download="{escape(run.download.name)}"'
        parts.append(f'<a id="result" hidden {link} data-made-from="{escape(made_from)}"></a>')
    return "".join(parts)


def caption(outcome: Outcome, drop: Drop) -> str:
    """Plain text."""
    done = ACTIONS.get(outcome.action, outcome.action)
    by = f" by {outcome.model}" if outcome.model and outcome.condition != "fine" else ""
    return "; ".join([f"{outcome.source.relative_to(drop.inputs)}: {done}{by}", *outcome.notes])


def player(restoration: Restoration) -> str:
    target = restoration.outcome.target
    playable = target.suffix.lower() in PLAYABLE
    return f'<video controls preload="metadata" src="{_address(target)}"></video>' * playable


def figures(maps: Mapping[str, np.ndarray]) -> str:
    def figure(text: str, pixels: np.ndarray) -> str:
        Image.fromarray(pixels).save(png := io.BytesIO(), "PNG", compress_level=1)
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        return f'<figure><img alt="" src="{source}"><figcaption>{escape(text)}</figcaption></figure>'

    shown = [figure(text, pixels) for text, pixels in maps.items() if text not in ("photo", "result")]
    return f'<div class="maps">{"".join(shown) or "This model names no maps."}</div>'


def _address(path: Path) -> str:
    return f"/gradio_api/file={quote(path.as_posix())}"


def _without_folders(text: str, drop: Drop) -> str:
    return text.replace(f"{drop.inputs}{os.sep}", "").replace(str(drop.inputs), "what was dropped")
