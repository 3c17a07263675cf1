import io
from itertools import combinations

import numpy as np
import pytest
import yaml
from PIL import Image
from samples import TINY_GLFS, save, scene
from skimage import data

import zoo
from zoo.models.fingerprints import fingerprint, fingerprint_photos, has_twin, read_seen
from zoo.models.lineage import Parent, record_training


def described(**card):
    return zoo.build("glfs", pretrained=False, overrides=TINY_GLFS | {"card": card})


def child_of(model, source=None, seen=b"", **card):
    child = described(**card)
    record_training(child, child.recipe, parent=Parent.of(model, source), seen=seen, compute="9 steps.")
    return child


def test_a_fingerprint_outlasts_exposure_size_and_compression_and_tells_scenes_apart():
    photos = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    rng = np.random.default_rng(0)
    for photo in photos:
        file = io.BytesIO()
        Image.fromarray(photo).resize((200, 150)).save(file, "JPEG", quality=40)
        night = ((photo / 255) ** 1.6 * 30 + rng.normal(0, 2, photo.shape)).clip(0).astype(np.uint8)
        for twin in (np.asarray(Image.open(file)), night, photo.astype(np.uint16) * 257, photo[2:, 3:]):
            assert has_twin(fingerprint(twin), fingerprint(photo))
    others = [fingerprint(pixels) for pixels in (*photos, *(scene(seed=seed) for seed in range(30)))]
    assert not any(has_twin(*pair) for pair in combinations(others, 2))


def test_fingerprints_that_earlier_releases_saved_still_match():
    assert fingerprint(data.astronaut()).hex() == "0b5f719b795429081b55e20f9fd770cb"


def test_a_folder_keeps_sixteen_bytes_a_scene_and_no_other_models(tmp_path):
    photos = [save(tmp_path / f"{number}.png", scene(seed=number % 3)) for number in range(5)]
    model = described()
    model.seen = fingerprint_photos(photos)
    assert len(model.seen) == 48
    assert zoo.build(zoo.save(model, tmp_path / "m")).seen == fingerprint_photos(photos[::-1])
    (tmp_path / "m/seen.bin").write_bytes((tmp_path / "m/seen.bin").read_bytes()[:-1])
    with pytest.raises(zoo.ZooError, match="damaged"):
        read_seen(tmp_path / "m")
    assert not zoo.build(zoo.save(described(), tmp_path / "m", overwrite=True)).seen


def test_terms_data_and_scenes_pass_down_the_generations_once():
    first = described(data="Set A.", terms="Research only.", license_name="Research Only")
    first.seen = b"a" * 16
    third = child_of(child_of(first, seen=b"b" * 16, data="Set B.", terms="Credit us."), seen=b"a" * 16)
    card = third.recipe.card
    assert (card.terms, card.license_name) == ("Research only. Credit us.", "Research Only")
    assert [card.data.count(name) for name in ("Set A.", "Set B.")] == [1, 1]
    assert third.seen == b"a" * 16 + b"b" * 16
    assert third.recipe.results.compute.endswith("Then 9 steps. Then 9 steps.")


def test_a_new_licence_does_not_hide_the_parents():
    card = child_of(described(license="cc-by-nc-4.0"), license="mit").recipe.card
    assert card.license == "mit"
    assert "under the licence cc-by-nc-4.0" in card.terms


def test_a_parent_is_named_by_its_address_and_never_by_a_local_path(tmp_path):
    parent = described(license_name="Our Terms, v2")
    local = (zoo.save(child_of(parent, str(tmp_path / "secret")), tmp_path / "a") / "README.md").read_text()
    assert "started from glfs (weights " in local
    assert "secret" not in local
    public = (zoo.save(child_of(parent, "hf://ann/mine@v1"), tmp_path / "b") / "README.md").read_text()
    metadata = yaml.safe_load(public.split("---")[1])
    assert (metadata["base_model"], metadata["license_name"]) == ("ann/mine", "our-terms-v2")
