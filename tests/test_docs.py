import re
from pathlib import Path

from loopback_hub import Hub
from samples import python

import zoo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_examples_run(tmp_path):
    hub = Hub()
    result = python(ROOT / "tests/support/run_docs.py", tmp_path, env=hub.environment(tmp_path / "home"))
    hub.stop()
    assert result.returncode == 0, result.stderr[-3000:]
    assert sum(map(int, re.findall(r"ran (\d+) examples", result.stdout))) > 35
    assert {name.partition("/")[2] for name in hub.repos} >= set(zoo.list_models())


def test_every_link_has_its_file_and_heading():
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if heading:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert heading in [each.lower().replace(" ", "-") for each in headings], (page.name, heading)


def test_the_readme_lists_every_page_and_the_scores_of_the_cards():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    for name in set(zoo.list_models()) - {"merid-gs"}:
        row = next(line for line in readme.splitlines() if line.startswith(f"| `{name}` "))
        assert f"{next(iter(zoo.build(name).recipe.results.scores.values()))['psnr']:.2f}" in row
