"""Keeping a command alive while its page is served."""

import threading
import webbrowser
from contextlib import suppress


def serve(address: str, browser: bool) -> None:
    print(address, flush=True)
    if browser:
        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        threading.Event().wait()
