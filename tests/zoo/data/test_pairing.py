import numpy as np
import pytest
from samples import dark, save, scene, write_pairs

import zoo
from zoo.data.folders import PairedFolders, UnpairedFolders
from zoo.data.pairing import match


def matched(root, inputs, targets):
    for folder, names in (("in", inputs), ("ref", targets)):
        for name in names:
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (root / folder / name).touch()
    return match(root / "in", root / "ref")


@pytest.mark.parametrize(
    ("photo", "reference", "decoy"),
    [
        ("1.png", "1.png", "11.png"),
        ("a.PNG", "A.jpg", "b.png"),
        ("1400_3.png", "1400.png", "140.png"),
        ("1400_3.png", "1400_3.png", "1400.png"),
        ("0025_0.8_0.04.jpg", "0025.jpg", "0025_0.jpg"),
        ("01_hazy.png", "01_GT.png", "02_GT.png"),
        ("1_indoor_hazy.jpg", "1_indoor_GT.jpg", "11_indoor_GT.jpg"),
        ("low00690.png", "normal00690.png", "normal00691.png"),
        ("day/1.png", "day/1.png", "night/1.png"),
        ("caf\u00e9.png", "cafe\u0301.png", "cafe.png"),
    ],
)
def test_names_pair_as_the_public_sets_have_them(tmp_path, photo, reference, decoy):
    pairing = matched(tmp_path, [photo, "._x.png", "x.png_Zone.Identifier"], [reference, decoy, "Thumbs.db"])
    assert pairing.pairs == [(tmp_path / "in" / photo, tmp_path / "ref" / reference)]
    assert (pairing.unmatched_inputs, pairing.unmatched_targets) == ([], [tmp_path / "ref" / decoy])


def test_an_ambiguous_name_is_refused(tmp_path):
    with pytest.raises(zoo.ZooError, match=r"a.bmp is ambiguous.*a.jpg.*a.png"):
        matched(tmp_path, ["a.bmp"], ["a.jpg", "a.png"])


def test_files_without_a_partner_are_reported(tmp_path, caplog):
    save(write_pairs(tmp_path) / "low/stray.png", dark())
    assert len(PairedFolders(tmp_path, validation=0)) == 6
    assert "stray.png" in caplog.text


def test_a_pair_of_two_sizes_is_refused_at_the_start(tmp_path):
    save(write_pairs(tmp_path) / "low/2.png", dark(40, 40))
    with pytest.raises(zoo.ZooError, match=r"2.png is 40x40 but .* is 64x48"):
        PairedFolders(tmp_path)


@pytest.fixture
def repeated(tmp_path):
    """Eight scenes, each three times under other light; a name's last digit is its scene."""
    for shot, light in enumerate((1, 0.8, 0.6)):
        for seed in range(8):
            save(tmp_path / f"hazy/{shot}{seed}_1.png", dark(seed=seed))
            save(tmp_path / f"clear/{shot}{seed}.png", (scene(seed=seed) * light).astype(np.uint8))
    return tmp_path


def test_validation_holds_out_whole_scenes(repeated):
    source = PairedFolders(repeated, validation=0.25)
    trained, held = ({pair.target.stem[-1] for pair in part} for part in (source.pairs, source.held))
    assert (len(trained), len(held), trained & held) == (6, 2, set())


def test_a_set_kept_apart_never_shows_both_sides_of_a_scene(repeated):
    source = UnpairedFolders(repeated, apart=True)
    degraded, good = ({path.name[1] for path in paths} for paths in (source.inputs, source.targets))
    assert degraded
    assert good
    assert not degraded & good
