import re
import subprocess
import sys
from pathlib import Path

import pytest
from rolls import conditions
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
    assert not loaded("enhance", photo) & {"torch", "typer", "rich", "av"}
    assert not loaded("enhance", photo, "-m", "glfs", "--overwrite") & {"accelerate", "pyiqa", "timm", "av"}


def test_without_torch_the_demo_works_and_the_rest_say_what_they_lack(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from zoo.cli import main; main()"
    assert python("-c", script, "demo", cwd=tmp_path).stdout == "demo.png\n"
    (line,) = python("-c", script, "enhance", "demo.png", "-m", "glfs", cwd=tmp_path).stderr.splitlines()
    assert line.startswith("error: this needs torch")


def test_a_fine_photo_loads_no_model(tmp_path):
    assert not loaded("fix", save(tmp_path / "a.jpg", conditions()["fine"])) & {"onnxruntime", "PIL", "yaml"}


def test_the_functions_load_no_torch():
    script = "import sys, numpy, zoo; zoo.fix(numpy.full((9, 9, 3), 0.02)); print(*sys.modules)"
    assert {"onnxruntime", "torch"} & set(python("-c", script).stdout.split()) == {"onnxruntime"}


@pytest.mark.parametrize("words", ["fix a.png", "dehaze a.png --force -o -", "demo"])
def test_a_command_leaves_no_trace(tmp_path, words):
    """ONNX Runtime, left to itself, puts a device id and a queue of events in the home and temporary folders."""
    home = tmp_path / "home"
    home.mkdir()
    save(tmp_path / "a.png", dark())
    bare = {"HOME": str(home), "TMPDIR": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run([sys.executable, "-m", "zoo", *words.split()], env=bare, cwd=tmp_path, capture_output=True)
    assert (result.returncode, list(home.rglob("*"))) == (0, [])


def test_no_other_command_can_load_onnx_runtime_by_another_way():
    sources = [*Path(zoo.__file__).parent.rglob("*.py"), *(Path(__file__).parents[2] / "plugins").rglob("*.py")]
    importers = [path.name for path in sources if re.search(r"(import|from) onnxruntime", path.read_text())]
    assert importers == ["onnx_engine.py"]


def test_the_core_imports_no_plugin():
    assert not [path for path in Path(zoo.__file__).parent.rglob("*.py") if "zoo_plugins" in path.read_text()]
