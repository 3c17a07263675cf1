"""Serving the page on loopback, and leaving nothing behind."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

from zoo.errors import ZooError, import_extra
from zoo.media.reading import MAX_BYTES
from zoo.page.visit import Visits
from zoo.restoring.restorer import Restorer, Settings

FONTS = ["system-ui", "sans-serif"]  # Gradio's own would be fetched from the web


@contextmanager
def open_page(model: str | None, port: int) -> Iterator[str]:
    """Serve the page, and yield its address. The photos that it was given go when it closes."""
    Restorer(Settings(task=None, model=model))  # a wrong name should stop the command, not the first drop
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="zoo-ui-")))
        visits = Visits(scratch)
        stack.callback(visits.close)
        # First as well as last: a slow model takes a while to stop, and its process may be killed meanwhile.
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        stack.enter_context(patch.object(tempfile, "tempdir", str(scratch)))  # where a broken upload stays
        os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=str(scratch))
        with patch.dict(os.environ, no_proxy="*", NO_PROXY="*"):  # Gradio calls its own server as it starts
            gradio = import_extra("gradio", "ui")
            from zoo.page.layout import lay_out

            page = lay_out(model, visits)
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
                    css=(files(__package__) / "page.css").read_text(),
                    head=f"<script>{(files(__package__) / 'page.js').read_text()}</script>",
                )
            except OSError:
                raise ZooError(f"port {port} is in use; choose another with --port") from None
        stack.callback(page.close, verbose=False)
        yield str(page.local_url)
