import os
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from samples import write_pairs

from zoo.cli import main

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers share the cores, and so do the commands that they start
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def shared():
    if "ZOO_TEST_DATA" not in os.environ:
        pytest.skip("ZOO_TEST_DATA does not name the test sets")
    return Path(os.environ["ZOO_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and gives its status, output and errors."""
    import logging

    log = logging.getLogger("zoo")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["zoo", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    from captures import write_capture

    return write_capture(tmp_path_factory.mktemp("capture"))
