from pathlib import Path

import pytest
from samples import dark, python, save

import zoo

RUN = """
import atexit, sys
atexit.register(lambda: print(*{name.partition(".")[0] for name in sys.modules}))
from zoo.cli import main
main()
"""


def loaded(*words):
    result = python("-c", RUN, *words)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("command", ["--help", "list"])
def test_help_and_list_load_nothing_heavy(command):
    assert not loaded(command) & {"torch", "numpy", "mmengine"}


def test_restoring_loads_only_what_it_needs(tmp_path):
    photo = save(tmp_path / "a.png", dark())
    assert "torch" not in loaded("enhance", photo)
    assert not loaded("enhance", photo, "-m", "glfs", "--overwrite") & {"accelerate", "pyiqa", "timm", "av"}


def test_the_core_imports_no_plugin():
    assert not [path for path in Path(zoo.__file__).parent.rglob("*.py") if "zoo_plugins" in path.read_text()]
