"""A command's page in headless Chromium."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(*words, env=None):
    """Yields the command's process and its page's address."""
    command = [sys.executable, "-m", "zoo", *map(str, words), "--port", str(free_port()), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server, next(line for line in server.stdout if line.startswith("http://127.0.0.1:")).strip()
        finally:
            server.terminate()


@contextmanager
def tab(address):
    """Yields the page, and a list of what it asked of other hosts, which is refused."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--enable-unsafe-swiftshader"])
        page, outside = browser.new_page(viewport={"width": 1280, "height": 1000}), []
        page.set_default_timeout(90_000)
        page.route(
            lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1",
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.goto(address)
        yield page, outside


@contextmanager
def browsing(*words, env=None):
    with serving(*words, env=env) as (_, address), tab(address) as opened:
        yield opened
