import numpy as np
import pytest
import torch
from samples import save, scene, tensor

import zoo
from zoo import Augment, Framing
from zoo.data import BatchRandom, SyntheticPairs
from zoo.data.synthetic import GoodPhotos
from zoo.recipes.schema import load_recipe
from zoo.training.batches import Batches, mixup

WHOLE = Framing(Augment(crop=(48, 64), flip=False))


def mixture(root, parts):
    return load_recipe("merid", {"data": {"type": "Mixture", "root": root, "parts": parts}}).data.build()


def test_a_mixture_draws_from_its_parts_by_their_weights(tmp_path):
    weights = {"50": 6, "100": 3, "150": 1, "200": 0}
    for name in weights:
        save(tmp_path / name / "a.png", np.full((8, 8, 3), int(name), np.uint8))
    source = mixture(tmp_path, {name: {"type": "GoodPhotos", "weight": weight} for name, weight in weights.items()})
    batches = Batches(source, Framing(Augment(crop=8)), 4, 0, 0)
    levels = torch.cat([batches[number]["input"][:, 0, 0, 0] for number in range(150)]).mul(255).round()
    shares = {name: float((levels == int(name)).float().mean()) for name in weights}
    assert shares == pytest.approx({name: weight / 10 for name, weight in weights.items()}, abs=0.03)


def test_a_users_pairs_keep_the_good_photos_of_a_mixture_that_had_some(pairs):
    def unchanged(part):
        batch = mixture(pairs, {"set": {"type": part}}).draw_batch(np.random.default_rng(0), WHOLE, 200)
        return float((batch["input"] == batch["target"]).flatten(1).all(1).float().mean())

    assert unchanged("GoodPhotos") == pytest.approx(0.2, abs=0.07)
    assert unchanged("SyntheticHaze") == 0


def test_good_photos_come_back_unchanged_and_dark_ones_are_left_out(tmp_path):
    save(tmp_path / "good.png", scene())
    save(tmp_path / "dark.png", scene(seed=1) // 6)
    batch = GoodPhotos(tmp_path, validation=0, darkest=0.3).draw_batch(np.random.default_rng(0), WHOLE, 8)
    for side in ("input", "target"):
        torch.testing.assert_close(batch[side], tensor(scene()).expand(8, -1, -1, -1))
    with pytest.raises(zoo.ZooError, match=r"no photo .* mean of 0\.9"):
        GoodPhotos(tmp_path, darkest=0.9)


def test_a_degradation_sees_the_whole_photos_statistics_in_a_crop(tmp_path):
    class Centred(SyntheticPairs):
        def degrade(self, good, canvas):
            return good - zoo.whole_photo(lambda: good.mean((1, 2, 3), keepdim=True)), good

    save(tmp_path / "a.png", scene())
    batch = Centred(tmp_path).draw_batch(np.random.default_rng(0), Framing(Augment(crop=8)), 5)
    assert (batch["target"] - batch["input"] - scene().mean() / 255).abs().max() < 0.01


def test_a_source_that_draws_single_examples_is_batched():
    class Levels(zoo.DataSource):
        def __len__(self):
            return 1

        def draw(self, rng, framing):
            return dict.fromkeys(("input", "target"), torch.full((3, *framing.augment.size), rng.random()))

        def validation(self):
            return iter(())

    batch = Batches(Levels(), WHOLE, 3, 0, 0)[0]
    assert batch["input"].shape == (3, 3, 48, 64)
    assert len(batch["input"].unique()) == 3


def test_mixup_blends_both_sides_with_the_same_neighbour_and_share():
    inputs = torch.eye(3).view(3, 3, 1, 1)
    batch, rng = {"input": inputs, "target": 2 * inputs}, np.random.default_rng(0)
    blended = mixup(batch, 1, rng)
    share = float(blended["input"][1, 0])
    assert 0 < share < 1
    torch.testing.assert_close(blended["input"], (1 - share) * inputs + share * inputs[[2, 0, 1]])
    torch.testing.assert_close(blended["target"], 2 * blended["input"])
    assert mixup(batch, 0, rng) is batch


def test_a_random_field_has_unit_variance():
    places = torch.rand(4000, 1, 1, 1)
    assert float(BatchRandom(0, 4000, torch.device("cpu")).field(places, places).std()) == pytest.approx(1, abs=0.05)
