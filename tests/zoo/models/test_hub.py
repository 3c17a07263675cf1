"""The real client against a loopback server. It reads its endpoint at import, so each part has its own process."""

import pytest
import yaml
from loopback_hub import Hub
from samples import TINY_RUN, python

import zoo

ROUND_TRIP = """
import sys, torch, zoo
from pathlib import Path
run, out = sys.argv[1:]
first = zoo.push(run, "ann/mine").rpartition("/")[2]
other = zoo.build("swift-lowlight")
zoo.push(other, "hf://ann/mine@trial")
zoo.push(other, "ann/open", public=True)
image = torch.rand(1, 3, 20, 30)
for address, model in (("ann/mine", zoo.build(run)), (f"ann/mine@{first}", zoo.build(run)), ("ann/mine@trial", other)):
    assert torch.equal(zoo.build(f"hf://{address}")(image), model(image)), address
assert torch.equal(zoo.build(zoo.pull("ann/open", out))(image), other(image))
for address in ("ann/absent", "ann/mine@absent", "no-slash", "ann/gated", "ann/forbidden"):
    try:
        zoo.build(f"hf://{address}")
    except zoo.ZooError as error:
        print(error)
assert zoo.build(out).seen == other.seen
card = Path(out, "README.md")
card.write_text(card.read_text().replace("tags:", "datasets: 3\\ntags:"))
for model in (zoo.build(run, overrides={"card.license": "apache2"}), out):
    try:
        zoo.push(model, "ann/never-made")
    except zoo.ZooError as error:
        print(error)
zoo.push(run, "ann/mine@trial")
assert not (zoo.pull("ann/mine@trial", out, overwrite=True) / "guide.onnx").exists()
"""
OFFLINE = """
import zoo
print(type(zoo.build("hf://ann/mine")).__name__)
try:
    zoo.build("hf://ann/never-pulled")
except zoo.ZooError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory, pairs):
    folder, hub = tmp_path_factory.mktemp("hub"), Hub()
    start = zoo.train("glfs", folder / "start", overrides=TINY_RUN | {"data.root": pairs})
    overrides = {"data.root": str(pairs), "data.inputs": str(pairs / "low"), "train.init": str(start)}
    run = zoo.train("glfs", folder / "run", overrides=TINY_RUN | overrides)
    hub.refusals = {"ann/gated": (403, "GatedRepo"), "ann/forbidden": (403, "")}
    environment = hub.environment(folder / "home")
    result = python("-c", ROUND_TRIP, run, folder / "pulled", env=environment)
    hub.stop()
    assert result.returncode == 0, result.stderr
    return hub, environment, result.stdout


def test_new_repositories_are_private_unless_asked(published):
    assert {name: repo["private"] for name, repo in published[0].repos.items()} == {"ann/mine": True, "ann/open": False}


def test_a_published_run_holds_the_models_files_and_no_local_path(published, pairs):
    files = published[0].files("ann/mine")
    assert sorted(files) == ["README.md", "model.safetensors", "recipe.yaml", "seen.bin"]
    assert not [name for name, content in files.items() if pairs.parent.name.encode() in content]


def test_a_push_leaves_none_of_an_earlier_models_files(published):
    assert "guide.onnx" in published[0].files("ann/open")
    assert published[0].files("ann/mine", "trial") == published[0].files("ann/mine")


def test_the_card_has_hub_metadata(published):
    metadata = yaml.safe_load(published[0].files("ann/open")["README.md"].decode().split("---")[1])
    assert (metadata["license"], bool(metadata["license_name"])) == ("other", True)
    assert metadata["pipeline_tag"] == "image-to-image"
    assert metadata["model-index"][0]["results"][0]["metrics"][0]["type"] == "psnr"


def test_wrong_addresses_are_explained(published):
    absent, revision, malformed, gated, forbidden = published[2].splitlines()[:5]
    assert "not on the Hub, or is private" in absent
    assert "no revision 'absent'" in revision
    assert "hf://user/repo" in malformed
    assert "is gated; ask for access" in gated
    assert "refused ann/forbidden (403 No entry); log in" in forbidden


def test_a_bad_card_is_refused_before_its_repository_is_made(published):
    licence, edited = published[2].splitlines()[5:]
    assert "did you mean 'apache-2.0'" in licence
    assert '"datasets" must be an array' in edited
    assert "ann/never-made" not in published[0].repos


def test_the_cache_serves_when_the_hub_is_down(published):
    result = python("-c", OFFLINE, env=published[1])
    assert result.stdout.splitlines() == [
        "GLFS",
        "the Hub cannot be reached, and ann/never-pulled is not in its cache here",
    ]
