"""A run's checkpoint: one safetensors file, replaced atomically."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import safe_open

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.interfaces.procedure import Tensors
from zoo.interfaces.record import Record
from zoo.models.folder import read_weights, serialise

CHECKPOINT_FILE = "checkpoint.safetensors"
FORMAT = 1
# What may differ when a run resumes: none of it changes what a step computes.
FREE_KEYS = ("name", "summary", "card", "results")
FREE_TRAIN_KEYS = ("steps", "epochs", "minutes", "checks", "checkpoint_minutes", "workers", "keep")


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


def read_checkpoint(run: Path, fresh: Record) -> tuple[Record, Tensors]:
    """The checkpoint in `run`, provided that it is of the same recipe and data as `fresh`."""
    path = run / CHECKPOINT_FILE
    tensors = read_weights(path)
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("zoo_checkpoint") != str(FORMAT):
        raise ZooError(f"{path} is not a checkpoint of format {FORMAT}, which this zoo reads; upgrade the zoo")
    record = Record(**json.loads(metadata["record"]))
    if not record.step:  # nothing was learned yet, so a mended command may start afresh
        return fresh, {}
    before, now = _settings(record.recipe), _settings(fresh.recipe)
    changes = [key for key in sorted({*before, *now}) if before.get(key) != now.get(key)]
    if record.examples != fresh.examples:
        changes.append(f"amount of data ({record.examples} examples, now {fresh.examples})")
    if changes:
        raise ZooError(f"{run} holds a run with another {', '.join(changes)}; choose another --out")
    return record, tensors


def _settings(recipe: dict[str, Any]) -> dict[str, Any]:
    train = {f"train.{key}": each for key, each in recipe.get("train", {}).items() if key not in FREE_TRAIN_KEYS}
    return {key: each for key, each in recipe.items() if key not in (*FREE_KEYS, "train")} | train
