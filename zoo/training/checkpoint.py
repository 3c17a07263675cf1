"""A run's checkpoint: one safetensors file, replaced atomically."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.procedure import Tensors
from zoo.interfaces.record import Record
from zoo.models.folder import read_weights, serialise

CHECKPOINT_FILE = "checkpoint.safetensors"
FORMAT = 2
# How a training run's tensors began in format 1. A scene's method names its own.
FORMAT_1_PREFIXES = {"average": "ema", "optimiser": "optimizer", "memory": "procedure"}
# What may differ when a run resumes: none of it changes what a step computes.
FREE_KEYS = ("name", "summary", "card", "results")
FREE_TRAIN_KEYS = ("steps", "epochs", "minutes", "checks", "checkpoint_minutes", "workers", "keep", "compile")


def check_free(run: Path) -> None:
    if not (run / CHECKPOINT_FILE).exists() and run.exists() and any(run.glob("[!.]*")):
        raise ZooError(f"{run} is not empty, and holds no run to resume; choose another --out")


@contextmanager
def claim(run: Path) -> Iterator[None]:
    """Be the only writer of a run's folder."""
    check_free(run)
    run.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(run / ".lock", timeout=0):
            yield
    except Timeout:
        raise ZooError(f"another run is writing to {run}") from None


def write_checkpoint(run: Path, record: Record, tensors: Tensors) -> None:
    metadata = {"zoo_checkpoint": str(FORMAT), "record": json.dumps(asdict(record))}
    write_atomic(run / CHECKPOINT_FILE, serialise(tensors, metadata))


def stored_record(run: Path) -> Record:
    return _header(run / CHECKPOINT_FILE)[1]


def read_checkpoint(run: Path, fresh: Record) -> tuple[Record, Tensors]:
    """The checkpoint in `run`, provided that it is of the same recipe and data as `fresh`."""
    version, record = _header(run / CHECKPOINT_FILE)
    if not record.step:  # nothing was learned yet, so a mended command may start afresh
        return fresh, {}
    before, now = _settings(record.recipe), _settings(fresh.recipe)
    changes = [key for key in sorted({*before, *now}) if before.get(key) != now.get(key)]
    if record.examples != fresh.examples:
        changes.append(f"amount of data ({record.examples} examples, now {fresh.examples})")
    changes = changes or [name for name, digest in record.digests.items() if digest != fresh.digests.get(name)]
    if changes:
        raise ZooError(f"{run} holds a run with another {', '.join(changes)}; choose another --out")
    tensors = read_weights(run / CHECKPOINT_FILE)
    if version == 1:
        record.processor_seconds, record.digests = record.seconds, fresh.digests
        tensors = {_renamed(name): tensor for name, tensor in tensors.items()}
    return record, tensors


def _header(path: Path) -> tuple[int, Record]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except SafetensorError as error:
        raise ZooError(f"{path} is damaged ({error}); choose another --out") from None
    if (version := metadata.get("zoo_checkpoint", "")) not in list(map(str, range(1, FORMAT + 1))):
        raise ZooError(
            f"{path} is not a checkpoint of format {FORMAT} or earlier, which this zoo reads; upgrade the zoo"
        )
    return int(version), Record(**json.loads(metadata["record"]))


def _renamed(name: str) -> str:
    prefix, dot, rest = name.partition(".")
    return FORMAT_1_PREFIXES.get(prefix, prefix) + dot + rest


def _settings(recipe: dict[str, Any]) -> dict[str, Any]:
    train = {f"train.{key}": value for key, value in recipe.get("train", {}).items() if key not in FREE_TRAIN_KEYS}
    return {key: value for key, value in recipe.items() if key not in (*FREE_KEYS, "train")} | train
