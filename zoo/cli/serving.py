"""Keeping a command alive while its page is served."""

import signal
import time
import webbrowser
from contextlib import suppress


def serve(address: str, browser: bool) -> None:
    """Return at Ctrl-C or a polite kill, so that the caller can clean up."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(address, flush=True)
        if browser:
            webbrowser.open(address)
        while True:
            time.sleep(3600)
