"""The `zoo` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import logging
import sys
from argparse import ArgumentParser
from typing import Annotated

import typer

import zoo
from zoo.cli import looking, models, restoring, scenes, training
from zoo.errors import ZooError

app = typer.Typer(
    help="Rescue dark and hazy photos, and make bright 3D scenes from dark ones.",
    epilog="Every command takes --plugin FILE.py, which runs that file as a plugin first.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (restoring, looking, scenes, training, models):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        from zoo.catalogue import DISTRIBUTION

        print("zoo", version(DISTRIBUTION))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


class _Messages(logging.Handler):
    """One line each on standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        level = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        # A file's name may hold a newline or a terminal's escape.
        line = "".join(character if character.isprintable() else " " for character in record.getMessage())
        print(level + line, file=sys.stderr, flush=True)


def main() -> None:
    log = logging.getLogger("zoo")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        anywhere = ArgumentParser("zoo", add_help=False, allow_abbrev=False)
        anywhere.add_argument("--plugin", action="append", default=[])
        options, words = anywhere.parse_known_args()
        for file in options.plugin:
            zoo.load_plugin(file)
        app(words, prog_name="zoo")
    except ZooError as error:
        log.error("%s", error)
        sys.exit(1)
    except OSError as error:
        log.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
