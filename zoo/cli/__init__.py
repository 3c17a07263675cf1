"""The `zoo` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import logging
import os
import sys
from argparse import ArgumentParser

import zoo
from zoo.cli.restoring import PHOTO_COMMANDS, run_photo_command
from zoo.errors import ZooError

INTERRUPTED = 130
WITH_TORCH = ("accelerate", "gsplat", "numba", "spandrel", "timm", "torch", "torchvision")  # an Intel Mac has none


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
        if words and words[0] in PHOTO_COMMANDS:
            atexit.register(gc.freeze)  # the last collections would be a tenth of a short run
            sys.exit(run_photo_command(words[0], words[1:]))
        from zoo.cli.commands import app

        app(words, prog_name="zoo")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # as after `| head`; Python's own last flush would fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except ZooError as error:
        log.error("%s", error)
        sys.exit(1)
    except ModuleNotFoundError as error:
        if (package := str(error.name).partition(".")[0]) not in WITH_TORCH:
            raise
        advice = "zoo fix, enhance and dehaze work without it, with the Swift models"
        log.error("this needs %s, which is not installed, or has no build for this machine; %s", package, advice)
        sys.exit(1)
    except OSError as error:
        log.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
