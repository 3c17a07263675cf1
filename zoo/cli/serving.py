"""Keeping a command alive while its page is served."""

import signal
import time
import webbrowser
from contextlib import suppress


def serve(address: str, browser: bool) -> None:
    """Return at Ctrl-C, a polite kill or the closing of the terminal, so that the caller can clean up."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    endings = [ending for ending in endings if signal.getsignal(ending) != signal.SIG_IGN]  # as nohup asks

    def end(number: int, frame: object) -> None:
        for ending in endings:  # a closing terminal hangs up twice, and the second would cut the cleaning short
            signal.signal(ending, signal.SIG_IGN)
        raise KeyboardInterrupt

    for ending in endings:
        signal.signal(ending, end)
    with suppress(KeyboardInterrupt):
        print(address, flush=True)
        if browser:
            webbrowser.open(address)
        while True:
            time.sleep(3600)
