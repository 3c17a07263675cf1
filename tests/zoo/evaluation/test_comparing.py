import csv
import json

import numpy as np
import pytest
import scipy.stats
import torch
from PIL import Image
from samples import dark, save, scene, tensor
from skimage.metrics import peak_signal_noise_ratio
from torch import nn

import zoo
from zoo.evaluation.bootstrap import paired_interval
from zoo.evaluation.scores import Difference, Scores
from zoo.evaluation.tables import score_table
from zoo.models.fingerprints import fingerprint_photos


def results(folder, name="{}.png", seeds=range(6)):
    for seed in seeds:
        save(folder / name.format(seed), dark(seed=seed) * 5)
    return folder


def test_a_folder_of_a_models_results_scores_as_the_model_does(cli, pairs, tmp_path):
    model = zoo.build("glfs")
    for photo in (pairs / "low").iterdir():
        model.restore(photo).save(tmp_path / photo.name)
    folders = "--inputs", pairs / "low", "--targets", pairs / "high"
    ours, theirs = json.loads(cli("eval", "glfs", "--outputs", f"saved={tmp_path}", *folders, "--json")[1])
    assert (theirs["model"], theirs["images"], theirs["parameters"]) == ("saved", ours["images"], None)
    assert theirs["difference"]["psnr"] == {"against": "glfs", "mean": 0, "low": 0, "high": 0}


@pytest.mark.parametrize("name", ["{}.bmp", "{}_fake_B.png", "SCI_{}.PNG"])
def test_results_are_matched_as_tools_name_them_without_their_inputs(name, pairs, tmp_path):
    (scores,) = zoo.evaluate(outputs=results(tmp_path, name, [*range(6), 10, 11]), targets=pairs / "high")
    expected = {f"{seed}.png": peak_signal_noise_ratio(scene(seed=seed), dark(seed=seed) * 5) for seed in range(6)}
    assert {name: row["psnr"] for name, row in scores.images.items()} == pytest.approx(expected, abs=1e-3)


def test_a_missing_doubled_or_resized_result_is_not_scored_around(pairs, tmp_path):
    save(results(tmp_path / "small") / "2.png", dark(40, 64))
    results(results(tmp_path / "two", "{}_fake.png"), "{}_real.png")
    results(tmp_path / "few", seeds=range(5))
    for folder, message in (("few", "no result of its own for 5.png"), ("two", "several results"), ("small", "64x40")):
        with pytest.raises(zoo.ZooError, match=message):
            zoo.evaluate(inputs=pairs / "low", targets=pairs / "high", outputs=tmp_path / folder)


def test_any_module_is_scored_in_eval_mode_and_left_as_it_was(pairs):
    module = nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3), nn.Dropout(), nn.Sigmoid())
    (scores,) = zoo.evaluate({"mine": module}, pairs / "low", pairs / "high")
    assert module.training
    assert module[1].num_batches_tracked == 0
    with torch.no_grad():
        output = (module.eval()(tensor(dark()))[0].permute(1, 2, 0) * 255).round().byte().numpy()
    assert scores.images["0.png"]["psnr"] == pytest.approx(peak_signal_noise_ratio(scene(), output), abs=1e-3)
    assert (scores.model, scores.parameters, scores.gflops) == ("mine", 90, pytest.approx(2 * 81 * 256**2 / 1e9))


def test_a_module_that_needs_padding_or_gives_no_picture_is_explained(pairs):
    blocks = nn.Sequential(nn.PixelUnshuffle(32), nn.PixelShuffle(32))
    with pytest.raises(zoo.ZooError, match="pass multiple="):
        zoo.evaluate(blocks, pairs / "low")
    assert zoo.evaluate(blocks, pairs / "low", pairs / "low", multiple=32)[0].mean["psnr"] == pytest.approx(80)
    with pytest.raises(zoo.ZooError, match=r"gave \[1, 3, 24, 32\]"):
        zoo.evaluate(nn.AvgPool2d(2), pairs / "low")


def test_the_interval_equals_scipys_and_repeats_of_a_scene_do_not_narrow_it():
    gaps = np.random.default_rng(1).normal(0.5, 2, 15)
    expected = scipy.stats.bootstrap([gaps], np.mean, method="percentile", random_state=1).confidence_interval
    assert paired_interval(gaps, range(15)) == pytest.approx(tuple(expected), abs=0.04)
    assert paired_interval(gaps.repeat(10), np.arange(15).repeat(10)) == pytest.approx(paired_interval(gaps, range(15)))
    assert paired_interval([1, 2], "aa") is None


def test_twins_are_counted_and_the_mean_is_also_given_without_them(pairs, tmp_path):
    model = zoo.build("glfs")
    larger = [np.asarray(Image.fromarray(scene(seed=seed)).resize((90, 60))) // 2 for seed in (1, 4, 50)]
    model.seen = fingerprint_photos(save(tmp_path / f"{n}.png", pixels) for n, pixels in enumerate(larger))
    ours, unknown = zoo.evaluate([model, nn.Identity()], pairs / "low", pairs / "high")
    assert (ours.twins, unknown.twins) == (["1.png", "4.png"], None)
    rest = np.mean([ours.images[f"{seed}.png"]["psnr"] for seed in (0, 2, 3, 5)])
    assert ours.mean_without_twins["psnr"] == pytest.approx(rest)
    assert "| 2 of 6" in score_table([ours, unknown])
    assert f"| {rest:.2f}" in score_table([ours, unknown])


def test_a_label_stays_text_in_every_format():
    gap = {"psnr": Difference("a", -0.5, -1.25, 0.25)}
    rows = [
        Scores("a", 1200, 1.0, False, False, 0.01, {"psnr": 20.5}),
        Scores('=x_1|<b>,"5%"\n&', None, None, False, False, None, {"psnr": 20}, difference=gap),
    ]
    assert r'| \=x_1\|\<b\>,"5%" \& | 20.00 | -0.50 (-1.25 to +0.25)' in score_table(rows)
    latex = r'=x\_1\textbar{}\textless{}b\textgreater{},"5\%" \& & 20.00 & $-$0.50 ($-$1.25 to +0.25) &  &  &  \\'
    assert latex in score_table(rows, "latex").splitlines()
    assert list(csv.reader(score_table(rows, "csv").splitlines(True)))[1:] == [
        ["a", "20.50", "", "", "", "1200", "1.00", "10"],
        ["'" + rows[1].model, "20.00", "-0.50", "-1.25", "0.25", "", "", ""],
    ]
