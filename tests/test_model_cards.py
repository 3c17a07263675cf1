from pathlib import Path

import pytest
from sets import SETS, score
from ship import recipe_of

import zoo

CARDS = Path(__file__).parents[1] / "model_cards"
GOOD = {"good_photos": (30, 0)}
FLOORS = {
    "glfs": {"lol_eval15": (20.5, 0.79)},
    "glfs-unpaired": {"lol_eval15": (17.5, 0)},
    "merid": {"lol_eval15": (21.5, 0.80)},
    "fi-gaussian": {"reside_indoor": (23, 0), "hsts": (22, 0)},
    "swift-lowlight": {"lol_eval15": (22.5, 0.82), "lom": (22, 0)} | GOOD,
    "swift-dehaze": {"hsts": (25, 0), "reside_indoor": (26, 0), "i_haze": (16.7, 0)} | GOOD,
}


@pytest.mark.parametrize("name", FLOORS)
def test_a_cards_scores_are_those_of_its_weights_and_above_their_floors(name, shared):
    model = zoo.build(name)
    measured = {each: score(model, each) for each in SETS[model.task]}
    for each, scores in measured.items():
        assert model.recipe.results.scores[each] == pytest.approx(scores, rel=2e-3)
    for each, (psnr, ssim) in FLOORS[name].items():
        assert measured[each]["psnr"] >= psnr
        assert measured[each]["ssim"] >= ssim


@pytest.mark.parametrize("name", [*FLOORS, "merid-gs"])
def test_a_shipped_folder_is_small_and_is_what_its_recipe_makes(name, tmp_path):
    model = zoo.build(name)
    assert sum(path.stat().st_size for path in (CARDS / name).iterdir()) < 4 * 2**20
    for path in zoo.save(model, tmp_path).iterdir():
        assert path.read_bytes() == (CARDS / name / path.name).read_bytes()
    trained = {key: each for key, each in model.recipe.plain.items() if key not in ("card", "results")}
    assert trained == recipe_of(name).plain | {"name": name}


def test_the_scene_pipeline_ships_merids_weights():
    assert (CARDS / "merid-gs/model.safetensors").read_bytes() == (CARDS / "merid/model.safetensors").read_bytes()
