"""Never lose an original, and never pass off a stale result."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rolls import NAMES, conditions, contents, write_roll
from samples import dark, save

from zoo import catalogue, files
from zoo.restoring.batch import restore_files
from zoo.restoring.planning import plan
from zoo.restoring.restorer import Restorer, Settings


@pytest.fixture
def roll(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_roll(Path("roll"))


def kept(name):
    return Path(name).with_name("zoo_originals").joinpath(Path(name).name).as_posix()


def test_running_again_does_only_what_is_missing(cli, roll):
    cli("enhance", roll, "-o", roll / "out")
    first = contents(roll / "out")
    (roll / "out/a.jpg").unlink()
    (roll / f"out/.{files._digest(roll / 'out/a.jpg')}.1.part").write_text("left by a kill")
    status, output, errors = cli("enhance", roll, "-o", roll / "out", "--tile", "512")
    assert (status, output, contents(roll / "out")) == (0, "roll/out/a.jpg\n", first)
    assert errors.startswith("1 dark, 0 fine, 3 already there")


@pytest.mark.parametrize(
    "words",
    [
        "enhance other",
        "enhance roll --strength 0.5",
        "enhance roll --exposure 1",
        "enhance roll --quality 80",
        "enhance roll -m merid",
        "dehaze roll --force",
    ],
)
def test_the_result_of_another_input_or_setting_is_left_and_the_run_fails(cli, roll, words):
    write_roll(Path("other"), seed=9)
    cli("enhance", roll, "-o", "out")
    first = contents(Path("out"))
    status, output, errors = cli(*words.split(), "-o", "out")
    assert (status, output, errors.count("--overwrite"), contents(Path("out"))) == (1, "", 4, first)
    assert cli(*words.split(), "-o", "out", "--overwrite")[0] == 0
    assert contents(Path("out"))["a.jpg"] != first["a.jpg"]


def test_a_model_counts_by_its_weights_and_not_its_name(cli, roll):
    cli("enhance", roll, "-o", "out")
    assert cli("enhance", roll, "-o", "out", "-m", "nonesuch")[0] == 2
    shutil.copytree(catalogue.models()["swift-lowlight"], "mine")
    assert cli("enhance", roll, "-o", "out", "-m", "mine")[:2] == (0, "")
    weights = bytearray(Path("mine/model.safetensors").read_bytes())
    weights[-4] ^= 1
    Path("mine/model.safetensors").write_bytes(weights)
    assert cli("enhance", roll, "-o", "out", "-m", "mine")[0] == 1


def test_overwrite_replaces_no_original_and_no_retouched_result(cli, roll):
    Path("link").symlink_to(roll)
    shutil.copytree(roll, "backup")
    save(roll / "fine.png", conditions()["fine"])
    cli("fix", roll / "fine.png")  # whose copy, beside it, has its very content
    cli("enhance", roll, "-o", "out")
    save(Path("out/a.png"), dark(seed=7))
    before = contents(Path())
    for words, status in (
        ("roll -o roll", 2),
        ("roll -o link", 2),
        ("roll/a.jpg -o roll", 2),
        ("roll/a.jpg -o roll/a.png", 1),
        ("roll/a.png -o roll/fine.png", 1),
        ("roll/a.png -o backup", 1),
        ("roll/a.png -o out", 1),
    ):
        assert (cli("enhance", *words.split(), "--overwrite")[0], contents(Path())) == (status, before), words


def test_a_copy_is_known_too_and_the_ledger_names_nothing(cli, roll):
    save(Path("card/secret.png"), conditions()["fine"])
    cli("fix", "card", "-o", "out")
    Path("out").rename("moved")
    assert "1 already there" in cli("fix", "card", "-o", "moved")[2]
    save(Path("card/secret.png"), conditions("coffee")["fine"])
    assert cli("fix", "card", "-o", "moved")[0] == 1
    assert cli("fix", "card", "-o", "moved", "--overwrite")[0] == 0
    assert contents(Path("moved")) == contents(Path("card"))
    (ledger,) = Path("moved").glob(".zoo-results*")
    assert {word for word in ledger.read_text().split() if set(word) - set("0123456789abcdef")} == {"fine"}


def test_a_line_that_was_cut_short_spoils_no_other(cli, roll):
    cli("enhance", roll / "a.jpg", "-o", "out/")
    (ledger,) = Path("out").glob(".zoo-results*")
    ledger.write_bytes(ledger.read_bytes() + ledger.read_bytes()[:50])
    cli("enhance", roll, "-o", "out")
    assert "4 already there" in cli("enhance", roll, "-o", "out")[2]


def test_in_place_keeps_the_originals_and_treats_nothing_twice(cli, roll):
    save(roll / "fine.png", conditions()["fine"])
    before = contents(roll)
    cli("enhance", roll, "-o", "out", "--strength", "0.2")  # so weak that the results are still dark
    expected = before | {kept(name): before[name] for name in NAMES} | contents(Path("out"))
    for extra in ([], [], ["--overwrite"]):
        assert (cli("enhance", roll, "--in-place", "--strength", "0.2", *extra)[0], contents(roll)) == (0, expected)
    assert (cli("enhance", roll, "--in-place")[0], contents(roll)) == (1, expected)
    assert cli("enhance", roll / "zoo_originals", "--in-place")[0] == 2
    cli("enhance", roll / "zoo_originals", "-o", "full")
    assert cli("enhance", roll, "--in-place", "--overwrite")[0] == 0
    assert contents(roll)["a.png"] == contents(Path("full"))["a.png"]
    assert contents(roll)[kept("a.png")] == before["a.png"]


def test_in_place_keeps_each_original_of_a_name_that_is_used_again(cli, roll):
    originals = []
    for seed in range(2):
        originals.append(save(roll / "a.png", dark(seed=seed)).read_bytes())
        cli("enhance", roll / "a.png", "--in-place")
    assert contents(roll / "zoo_originals") == dict(zip(["a.png", "a-2.png"], originals, strict=True))


def test_in_place_converts_once(cli, roll):
    before = contents(roll)
    for _ in range(2):
        assert cli("enhance", roll, "--in-place", "--format", "jpg")[0] == 0
        assert sorted(path.name for path in roll.glob("a*")) == ["a.jpg", "a.xmp", "a_png.jpg"]
    assert contents(roll / "zoo_originals") == {name: before[name] for name in NAMES[:2]}


def test_an_original_comes_back_if_its_result_cannot_take_its_place(cli, roll, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    before = contents(roll)
    monkeypatch.setattr(Path, "replace", refuse)
    assert (cli("enhance", roll, "--in-place")[0], contents(roll)) == (1, before)


@pytest.mark.parametrize("words", [["-o", "out"], ["--in-place"]])
def test_ranks_share_the_files_and_the_ledger(cli, roll, monkeypatch, words):
    monkeypatch.setenv("WORLD_SIZE", "2")
    written = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        written += cli("enhance", roll, *words)[1].splitlines()
    monkeypatch.setenv("WORLD_SIZE", "1")
    monkeypatch.setenv("RANK", "0")
    assert (len(written), len(set(written))) == (4, 4)
    assert "4 already there" in cli("enhance", roll, *words)[2]


@pytest.mark.parametrize("in_place", [False, True])
def test_runs_at_once_write_each_file_once(roll, in_place):
    transfers, before = plan([roll], None if in_place else "out", "", in_place=in_place).transfers, contents(roll)
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(list, [restore_files(transfers, Restorer(Settings())) for _ in range(3)]))
    assert [sum(outcome.written for outcome in outcomes) for outcomes in zip(*runs, strict=True)] == [1] * 4
    assert [contents(roll)[kept(name) if in_place else name] for name in NAMES] == [before[name] for name in NAMES]
    assert len(contents(roll)) == len(before) + 4 * in_place


def test_a_file_that_appears_during_the_work_is_not_replaced(roll):
    def report(done, name):
        if done == 1:
            Path("out/a.png").write_text("mine")

    (outcome,) = restore_files(plan([roll / "a.png"], "out/", "").transfers, Restorer(Settings()), True, report)
    assert (outcome.action, contents(Path("out"))) == ("failed", {"a.png": b"mine"})


def test_cancelling_leaves_no_draft(roll):
    def report(done, name):
        if done:
            raise InterruptedRun

    class InterruptedRun(Exception):
        pass

    with pytest.raises(InterruptedRun):
        list(restore_files(plan([roll], "out", "").transfers, Restorer(Settings()), report=report))
    assert contents(Path("out")) == {}


def test_a_live_draft_outlasts_another_runs_tidying(tmp_path):
    with files.atomic(tmp_path / "a.mp4") as first, files.atomic(tmp_path / "a.mp4") as second:
        first.write_text("first")
        second.write_text("second")
        files.remove_drafts([tmp_path / "a.mp4"])
    assert contents(tmp_path) == {"a.mp4": b"first"}
