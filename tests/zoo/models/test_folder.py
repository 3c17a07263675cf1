import pytest
import torch
from safetensors.torch import load_file, save_file
from samples import TINY_GLFS, tiny_model

import zoo


@pytest.fixture
def folder(tmp_path):
    return zoo.save(tiny_model(), tmp_path / "model")


def edit(folder, old, new):
    recipe = folder / "recipe.yaml"
    assert old in recipe.read_text()
    recipe.write_text(recipe.read_text().replace(old, new))


def test_a_saved_model_comes_back_the_same(tmp_path):
    model, image = tiny_model(), torch.rand(2, 3, 21, 34)
    loaded = zoo.build(zoo.save(model, tmp_path))
    assert not loaded.training
    assert torch.equal(loaded(image), model(image))


def test_weights_that_fit_float16_are_stored_in_it(folder, tmp_path):
    model = zoo.build(folder).half().float()
    small = zoo.save(model, tmp_path / "small") / "model.safetensors"
    assert {tensor.dtype for tensor in load_file(small).values()} == {torch.float16}
    assert all(map(torch.equal, zoo.build(small.parent).parameters(), model.parameters()))


def test_saving_replaces_nothing_unless_asked(folder):
    before = (folder / "model.safetensors").read_bytes()
    with pytest.raises(zoo.ZooError, match="already exists"):
        zoo.save(tiny_model(), folder)
    assert (folder / "model.safetensors").read_bytes() == before
    zoo.save(tiny_model(), folder, overwrite=True)
    assert (folder / "model.safetensors").read_bytes() != before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda weights: weights.pop("output.bias"), "output.bias is missing"),
        (lambda weights: weights.update(extra=torch.zeros(1)), "extra is not in the model"),
        (lambda weights: weights.update({"output.bias": torch.zeros(4)}), r"is \[4\], not \[3\]"),
        (lambda weights: weights["output.bias"].fill_(torch.nan), "not finite"),
    ],
)
def test_loading_is_strict(folder, change, message):
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(zoo.ZooError, match=message):
        zoo.build(folder)


def test_cut_weights_are_named(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(zoo.ZooError, match="damaged"):
        zoo.build(folder)


def test_a_missing_plugin_is_named(folder):
    edit(folder, "type: GLFS", "type: Theirs")
    edit(folder, "glfs: restoration-zoo", "theirs: zoo-theirs")
    with pytest.raises(zoo.ZooError, match=r"needs the plugin 'theirs' \(from zoo-theirs\)"):
        zoo.build(folder)


def test_a_later_format_asks_for_an_upgrade(folder):
    edit(folder, "format: 1", "format: 2")
    with pytest.raises(zoo.ZooError, match="upgrade"):
        zoo.build(folder)


def test_a_recipe_without_weights_builds_only_when_asked():
    with pytest.raises(zoo.ZooError, match="pretrained=False"):
        zoo.build("glfs-paper")


def test_a_huge_model_is_refused():
    with pytest.raises(zoo.ZooError, match="at most 500,000,000 parameters"):
        zoo.build("glfs-paper", pretrained=False, overrides={"model.width": 4096})


def test_loading_leaves_the_random_state_alone(folder):
    before = torch.get_rng_state()
    zoo.build(folder)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_users_text_stays_text_in_the_card(tmp_path):
    text = {"summary": "<script>x</script> [a](b)\n# big", "card.limits": "```\n![i](j)"}
    model = zoo.build("glfs", pretrained=False, overrides=TINY_GLFS | text)
    prose = (zoo.save(model, tmp_path) / "README.md").read_text().partition("## Recipe")[0]
    assert r"\<script\>x\</script\> \[a\](b) # big" in prose
    assert r"\`\`\` !\[i\](j)" in prose


def test_scores_are_not_saved_with_weights_that_have_changed(tmp_path):
    model = zoo.build("glfs")
    assert zoo.build(zoo.save(model, tmp_path / "same")).recipe.results.scores
    model.output.bias.data += 0.1
    assert not zoo.build(zoo.save(model, tmp_path / "changed")).recipe.results.scores


def test_new_weights_do_not_take_a_folders_card(tmp_path):
    trained = zoo.save(zoo.build("glfs"), tmp_path)
    assert zoo.build(trained).recipe.card.data
    assert not {"card", "results"} & zoo.build(trained, pretrained=False).recipe.plain.keys()
