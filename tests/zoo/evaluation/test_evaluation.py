import json
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from samples import dark, save, scene, tensor, write_pairs
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import zoo
from zoo.evaluation import metrics
from zoo.evaluation.flops import gflops
from zoo.evaluation.statistics import de, eme, loe


class Unchanged(zoo.Backbone):
    def predict(self, image, context):
        return image, {}


def noisy_case(deviation):
    target = scene(70, 90)
    output = (target + np.random.default_rng(0).normal(5, deviation, target.shape)).clip(0, 255).astype(np.uint8)
    return metrics.Case(output, output, target)


def score(name, case):
    return metrics.find_metric(name).of_case(case)


@pytest.mark.parametrize("strip", [2**20, 700])
def test_psnr_and_ssim_equal_scikit_images_whole_or_in_strips(monkeypatch, strip):
    monkeypatch.setattr(metrics, "STRIP_PIXELS", strip)
    case = noisy_case(4)
    expected = structural_similarity(*case[1:], channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    assert score("ssim", case) == pytest.approx(expected, abs=1e-4)
    assert score("psnr", case) == pytest.approx(peak_signal_noise_ratio(case.target, case.output), abs=1e-3)


@pytest.mark.parametrize("deviation", [0, 4, 60])
def test_psnr_and_ssim_equal_pyiqas(deviation):
    pyiqa = pytest.importorskip("pyiqa")
    case = noisy_case(deviation)
    for ours, theirs in (("psnr", "psnr"), ("ssim", "ssimc")):
        expected = pyiqa.create_metric(theirs)(tensor(case.output), tensor(case.target)).item()
        assert score(ours, case) == pytest.approx(expected, abs=1e-4)
    assert score("ssimc", case) == pytest.approx(expected)


def test_a_metric_of_pyiqas_names_the_extra_when_it_is_absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyiqa", None)
    with pytest.raises(zoo.ZooError, match="extra 'metrics'"):
        metrics.find_metric("niqe")
    with pytest.raises(zoo.ZooError, match="did you mean 'psnr'"):
        metrics.find_metric("pnsr")


@pytest.mark.parametrize("name", ["fid", "sfid", "fid_dinov2", "inception_score"])
def test_a_metric_of_sets_is_given_whole_folders(monkeypatch, pairs, name):
    from pathlib import Path

    def mean_gap(*folders, verbose):
        means = [np.mean([Image.open(file) for file in Path(folder).iterdir()]) for folder in folders]
        return means[1] - means[0] if len(means) == 2 else {"inception_score_mean": means[0]}

    monkeypatch.setattr(pytest.importorskip("pyiqa"), "create_metric", lambda name: mean_gap)
    (scores,) = zoo.evaluate(Unchanged(), pairs / "low", pairs / "high", metrics=[name])
    alone = mean_gap(pairs / "low", verbose=False)["inception_score_mean"]
    expected = mean_gap(pairs / "low", pairs / "high", verbose=False) if "fid" in name else alone
    assert scores.mean == {name: pytest.approx(expected)}


def test_loe_de_and_eme_on_pictures_worked_by_hand():
    halves = np.repeat(np.array([9, 99], np.uint8), 50)[None, :, None].repeat(100, 0).repeat(3, 2)
    assert (loe(halves * 2, halves), loe(255 - halves, halves)) == (0, 1250)
    assert (de(halves), de(halves * 0)) == (1, 0)
    assert eme(halves) == pytest.approx(20 / 12)  # one of twelve columns of blocks holds the step, of 20 dB


def test_flops_of_the_papers_glfs_are_near_its_table():
    # Table VIII's 66.82 G leaves out the attention's products: 4 blocks x 2 x 1024^2 tokens x 256 x 2.
    assert gflops(zoo.build("glfs-paper", pretrained=False)) - 4.295 == pytest.approx(66.82, rel=0.01)


class EveryProduct(zoo.Backbone):
    def __init__(self):
        super().__init__()
        self.down, self.up = torch.nn.Conv2d(3, 6, 32, 32, groups=3), torch.nn.ConvTranspose2d(6, 3, 32, 32)
        self.linear, self.attention = torch.nn.Linear(6, 6), torch.nn.MultiheadAttention(6, 2)

    def predict(self, image, context):
        tokens = self.linear(self.down(image).flatten(2).permute(2, 0, 1))
        tokens = self.attention(tokens, tokens[:9], tokens[:9])[0].transpose(0, 1)
        tokens = torch.nn.functional.scaled_dot_product_attention(tokens, tokens[:, :7], tokens[:, :7])
        tokens = torch.baddbmm(tokens, torch.einsum("...nc,...mc->...nm", tokens, tokens), tokens)
        return self.up((tokens.mT @ torch.eye(64)).view(1, 6, 8, 8)), {}


@pytest.mark.parametrize("name", ["swift-lowlight", "merid", "fi-gaussian", None])
def test_flops_equal_torchs_counters(name):
    model = zoo.build(name) if name else EveryProduct()
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(torch.zeros(1, 3, 256, 256))
    assert gflops(model) * 1e9 == pytest.approx(counter.get_total_flops())


def test_nothing_is_scaled_to_the_reference_unless_asked(pairs):
    plain, scaled = (
        zoo.evaluate(Unchanged(), pairs / "low", pairs / "high", scale_to_reference=ask)[0] for ask in (False, True)
    )
    assert plain.images["0.png"]["psnr"] == pytest.approx(peak_signal_noise_ratio(scene(), dark()), abs=1e-3)
    assert scaled.scaled_to_reference
    assert scaled.mean["psnr"] > 35


def test_an_input_without_a_reference_is_not_left_out_of_the_mean(tmp_path):
    save(write_pairs(tmp_path) / "low/stray.png", dark())
    with pytest.raises(zoo.ZooError, match=r"no reference for .*stray.png"):
        zoo.evaluate(Unchanged(), tmp_path / "low", tmp_path / "high")


def test_the_command_gives_a_table_json_and_a_sheet(cli, pairs, tmp_path):
    folders = "--inputs", pairs / "low", "--targets", pairs / "high"
    (scores,) = json.loads(cli("eval", "glfs", *folders, "--json")[1])
    assert scores["mean"]["psnr"] == pytest.approx(np.mean([row["psnr"] for row in scores["images"].values()]))
    table = cli("eval", "glfs", *folders)[1]
    assert f"| 3.png | {scores['images']['3.png']['psnr']:.2f}" in table
    compared = cli("eval", "glfs", "merid", *folders[:2], "--metrics", "loe,DE", "--sheet", tmp_path / "sheet.png")[1]
    assert [line.split()[1] for line in compared.splitlines()[2:]] == ["glfs", "merid"]
    assert Image.open(tmp_path / "sheet.png").height > 6 * 48
    assert "psnr needs references" in cli("eval", "glfs", *folders[:2], "--metrics", "psnr")[2]
