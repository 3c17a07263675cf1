from pathlib import Path

import pytest
from score_tables import pages
from sets import SETS, measure
from ship import recipe_of

import zoo

CARDS = Path(__file__).parents[1] / "model_cards"
GOOD = {"good_photos": (40, 0)}
FLOORS = {
    "glfs": {"lol": (20.5, 0.79)},
    "glfs-unpaired": {"lol": (17.5, 0)},
    "merid": {"lol": (21.5, 0.80)},
    "fi-gaussian": {"reside_indoor": (23, 0), "hsts": (22, 0)},
    "swift-lowlight": {"lol": (22.0, 0.825), "lom-tenth": (24.9, 0.895)} | GOOD,
    "swift-dehaze": {"hsts": (27.2, 0), "reside_indoor": (28, 0), "i_haze": (16.7, 0)} | GOOD,
}


@pytest.mark.parametrize("name", FLOORS)
def test_a_cards_scores_are_those_of_its_weights_and_above_their_floors(name, shared):
    model = zoo.build(name)
    measured = measure(model, [test_set for test_set in SETS[model.task] if test_set != "sots_tenth"])
    for kind, by_set in measured.items():
        for test_set, values in by_set.items():
            assert getattr(model.recipe.results, kind)[test_set] == pytest.approx(values, rel=2e-3)
    for test_set, (psnr, ssim) in FLOORS[name].items():
        assert measured["scores"][test_set]["psnr"] >= psnr
        assert measured["scores"][test_set]["ssim"] >= ssim
    if name in ("glfs", "merid", "swift-lowlight"):
        assert measured["leaks"]["lol"]["twins"] == 14
        assert "lom-tenth" not in measured["leaks"]


@pytest.mark.parametrize("name", [*FLOORS, "merid-gs"])
def test_a_shipped_folder_is_small_and_is_what_its_recipe_makes(name, tmp_path):
    model = zoo.build(name)
    assert model.seen
    assert sum(path.stat().st_size for path in (CARDS / name).iterdir()) < 4 * 2**20
    for path in zoo.save(model, tmp_path).iterdir():
        assert path.read_bytes() == (CARDS / name / path.name).read_bytes()
    trained = {key: value for key, value in model.recipe.plain.items() if key not in ("card", "results")}
    assert trained == recipe_of(name).plain | {"name": name}


def test_the_pages_tables_are_those_of_the_cards():
    for path, text in pages().items():
        assert path.read_text() == text


def test_the_scene_pipeline_ships_merids_weights():
    assert (CARDS / "merid-gs/model.safetensors").read_bytes() == (CARDS / "merid/model.safetensors").read_bytes()
