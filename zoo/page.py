"""The page of `zoo ui`."""

import html
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np

from zoo.catalogue import list_models
from zoo.errors import ZooError, import_extra
from zoo.evaluation.sheet import shrink
from zoo.explaining import explain
from zoo.media.picture import FORMATS, Picture
from zoo.media.reading import MAX_BYTES, read_picture
from zoo.media.writing import converted, write_picture
from zoo.models.building import build
from zoo.restoring.opening import open_engine
from zoo.restoring.pixels import Options, restore_picture

PREVIEW = 1600
FONTS = ["system-ui", "sans-serif"]  # Gradio's own would be fetched from the web


@contextmanager
def open_page(model: str, port: int) -> Iterator[str]:
    """Serve the page on loopback, and yield its address. The photos that it was given go when it closes."""
    with TemporaryDirectory() as scratch:
        os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=scratch)
        gradio = import_extra("gradio", "ui")
        page = _lay_out(gradio, model, Path(scratch))
        try:
            page.launch(
                server_name="127.0.0.1",
                server_port=port,
                share=False,
                ssr_mode=False,
                mcp_server=False,
                quiet=True,
                prevent_thread_lock=True,
                footer_links=[],
                max_file_size=MAX_BYTES,
                theme=gradio.themes.Default(font=FONTS, font_mono=["monospace"]),
            )
        except OSError:
            raise ZooError(f"port {port} is in use; choose another with --port") from None
        try:
            yield page.local_url
        finally:
            page.close(verbose=False)


def _preview(picture: Picture) -> np.ndarray:
    return shrink(converted(picture, np.uint8).rgb(), PREVIEW)


def _lay_out(gradio: Any, first: str, scratch: Path) -> Any:
    engines, models = cache(open_engine), cache(build)
    engines(first)  # a wrong name should stop the command, not the first click

    def restore(file: str | None, model: str, strength: float) -> tuple[Any, Any, Any]:
        if file is None:
            return None, None, gradio.DownloadButton(value=None, interactive=False)
        source = Path(file)
        try:
            before = read_picture(source)
            after = restore_picture(engines(model), before, Options(strength))
            suffix = source.suffix if source.suffix.lower() in FORMATS else ".png"
            write_picture(after, target := Path(mkdtemp(dir=scratch), f"{source.stem}_restored{suffix}"))
            maps = [(picture, caption) for caption, picture in explain(models(model), source).items()][2:]
        except ZooError as error:
            gradio.Warning(html.escape(str(error).replace(f"{source.parent}{os.sep}", "")), duration=None)
            return restore(None, model, strength)
        return (_preview(before), _preview(after)), maps, gradio.DownloadButton(value=str(target), interactive=True)

    with gradio.Blocks(title="zoo", analytics_enabled=False, delete_cache=(600, 3600)) as page:
        gradio.Markdown("# zoo\nDrop in a dark or hazy photo. It stays on this machine.")
        with gradio.Row():
            with gradio.Column(scale=1):
                # A file, not an Image, which would be re-encoded in 8 bits without its metadata.
                file = gradio.File(label="Photo", height=180)
                model = gradio.Dropdown(list(dict.fromkeys([first, *list_models()])), value=first, label="Model")
                strength = gradio.Slider(0, 1, 1, step=0.05, label="Strength")
                download = gradio.DownloadButton("Download the full-size result", variant="primary", interactive=False)
            with gradio.Column(scale=3):
                slider = gradio.ImageSlider(
                    label="Before and after", interactive=False, format="jpeg", max_height=560, buttons=["fullscreen"]
                )
        maps = gradio.Gallery(label="Inside the model", columns=5, height="auto", object_fit="contain", format="png")
        events = [file.change, model.change, strength.change]
        gradio.on(events, restore, [file, model, strength], [slider, maps, download], trigger_mode="always_last")
    return page
