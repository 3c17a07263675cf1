import re
from pathlib import Path

from loopback_hub import Hub
from run_docs import furnish
from samples import python

import zoo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_examples_run_make_the_pictures_that_they_promise_and_leave_no_trace(tmp_path):
    hub = Hub()
    furnish(tmp_path / "start")
    private = {"HOME": tmp_path / "home", "XDG_CACHE_HOME": tmp_path / "home/cache", "TMPDIR": tmp_path / "temporary"}
    for folder in private.values():
        folder.mkdir()
    env = hub.environment(tmp_path / "home") | {name: str(folder) for name, folder in private.items()}
    result = python(ROOT / "tests/support/run_docs.py", tmp_path, env=env | {"ORT_DISABLE_TELEMETRY": "0"})
    hub.stop()
    assert result.returncode == 0, result.stderr[-3000:]
    assert sum(map(int, re.findall(r"ran (\d+) examples", result.stdout))) > 35
    assert {name.partition("/")[2] for name in hub.repos} >= set(zoo.list_models())
    assert "pycolmap is loaded: False" in result.stdout  # beside torch, it aborts the process on macOS
    assert not [*tmp_path.rglob(".onnxruntime"), *tmp_path.rglob(".ses")]


def test_every_link_has_its_file_and_heading():
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if heading:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert heading in [title.lower().replace(" ", "-") for title in headings], (page.name, heading)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
