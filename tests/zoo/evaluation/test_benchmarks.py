import json
import os

import numpy as np
import pytest
from samples import dark, save, scene
from torch import nn

import zoo
from zoo.evaluation.benchmarks import find_benchmarks

# As their authors ship them: the folders and names of an input and its reference, and their count.
SHIPPED = [
    ("LOLdataset/our485/low/{n}.png", "LOLdataset/our485/high/{n}.png", 15),
    ("LOLdataset/eval15/low/{n}.png", "LOLdataset/eval15/high/{n}.png", 15),
    ("__MACOSX/eval15/low/{n}.png", "__MACOSX/eval15/high/{n}.png", 15),
    ("LOL-v2/Real_captured/Test/Low/low{n:05}.png", "LOL-v2/Real_captured/Test/Normal/normal{n:05}.png", 100),
    ("LOL-v2/Synthetic/Test/Low/r{n}t.png", "LOL-v2/Synthetic/Test/Normal/r{n}t.png", 100),
    ("LSRW/Eval/Huawei/low/{n}.jpg", "LSRW/Eval/Huawei/high/{n}.jpg", 30),
    ("LSRW/Eval/Nikon/low/{n}.jpg", "LSRW/Eval/Nikon/high/{n}.jpg", 20),
    ("SOTS/indoor/hazy/14{tens:02}_{unit}.png", "SOTS/indoor/gt/14{tens:02}.png", 500),
    ("SOTS/outdoor/hazy/{n:04}_0.8_0.2.jpg", "SOTS/outdoor/gt/{n:04}.png", 500),
    ("HSTS/synthetic/synthetic/{n}.jpg", "HSTS/synthetic/original/{n}.jpg", 10),
    ("LOM_full/buu/low/{n}.JPG", "LOM_full/buu/high/{n}.JPG", 25),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("benchmarks")
    whole, inner = save(root / "whole.png", scene(32, 36)), save(root / "inner.png", scene(32, 36)[10:-10, 10:-10])
    for *names, count in SHIPPED:
        for number in range(count):
            for name in names:
                path = root / name.format(n=number, tens=number // 10, unit=number % 10 + 1)
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.exists():
                    os.link(whole if "indoor/gt" in name else inner, path)
    frames = [{"file_path": f"high/{number}.JPG"} for number in (1, 13, 19)]
    (root / "LOM_full/buu/transforms_test.json").write_text(json.dumps({"frames": frames}))
    return root


def test_every_benchmark_is_found_with_its_split(data, caplog):
    sets = find_benchmarks(["LOL", "lol-v2", "lsrw", "lsrw-nikon", "sots", "hsts", "lom"], data)
    assert {found.benchmark: len(found.entries) for found in sets} == {
        "lol": 15,
        "lol-v2-real": 100,
        "lol-v2-synthetic": 100,
        "lsrw": 50,
        "lsrw-nikon": 20,
        "sots-indoor": 500,
        "sots-outdoor": 500,
        "hsts": 10,
        "lom (buu)": 3,
    }
    assert sets[0].entries[0].input.parts[-3] == "eval15"
    assert all(entry.input.stem[3:] == entry.reference.stem[6:] for entry in sets[1].entries)
    assert [entry.name for entry in sets[-1].entries] == ["buu/1.JPG", "buu/13.JPG", "buu/19.JPG"]
    assert "lacks bike, chair, shrub, sofa" in caplog.text


def test_sots_indoors_references_lose_their_border(data):
    (found,) = find_benchmarks(["sots-indoor"], data / "SOTS/indoor")
    np.testing.assert_array_equal(*found.read(found.entries[7]))


@pytest.mark.parametrize(
    ("name", "folder", "message"),
    [
        ("lol", "SOTS", "does not hold lol; get it from https://.*eval15"),
        ("sots-indoor", "SOTS/outdoor", "does not hold sots-indoor"),
        ("hsts", "LOLdataset/our485", "has 15 test pairs, and hsts has 10"),
        ("sots", "LOLdataset/our485", "does not hold sots-indoor"),
        ("lsrw", "absent", "get it from https://"),
        ("lol2", "", "did you mean"),
    ],
)
def test_a_missing_or_wrong_set_is_refused(data, name, folder, message):
    with pytest.raises(zoo.ZooError, match=message):
        find_benchmarks([name], data / folder)


def test_several_benchmarks_make_one_table_with_each_ones_outputs(cli, data, tmp_path):
    for name, count, pixels in (("lol", 15, scene(32, 36)[10:-10, 10:-10]), ("hsts", 10, dark(12, 16))):
        for number in range(count):
            save(tmp_path / name / f"{number}.png", pixels)
    table = cli("eval", "--outputs", f"theirs={tmp_path}", "--benchmark", "lol,hsts", "--data", data, "--format", "csv")
    heading, lol, hsts = table[1].splitlines()
    assert (heading, lol) == ("benchmark,model,PSNR,SSIM", "lol,theirs,80.00,1.0000")
    assert float(hsts.removeprefix("hsts,theirs,").split(",")[0]) < 15
    with pytest.raises(zoo.ZooError, match="not both"):
        zoo.evaluate(nn.Identity(), data, benchmark="lol", data=data)
