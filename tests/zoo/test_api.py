import re
from pathlib import Path

import pytest

import zoo

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("package", [zoo, zoo.ops, zoo.data, zoo.scenes], ids=lambda package: package.__name__)
def test_every_public_name_loads_and_is_in_the_docs(package):
    docs = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for name in package.__all__:
        assert getattr(package, name) is not None
    assert [name for name in package.__all__ if not re.search(rf"(`|zoo[. ]){name}\b", docs)] == []
