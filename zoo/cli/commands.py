"""The list of commands."""

from typing import Annotated

import typer

from zoo.cli import demo, looking, models, scenes, training
from zoo.cli.restoring import PHOTO_COMMANDS

app = typer.Typer(
    help="Rescue dark and hazy photos, and make bright 3D scenes from dark ones.",
    epilog="Every command takes --plugin FILE.py, which runs that file as a plugin first.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, command in PHOTO_COMMANDS.items():
    app.command(name, help=command.summary)(lambda: None)  # only to be listed: `main` runs them
for module in (demo, looking, scenes, training, models):
    app.add_typer(module.app)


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
