import errno
import os

import pytest
from samples import dark, save

from zoo import files

NAMES = ["a.jpg", "a.png", "trip [2020]/café au lait.JPG", "trip [2020]/deep/b.webp"]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def roll(tmp_path):
    for seed, name in enumerate(NAMES):
        save(tmp_path / "roll" / name, dark(seed=seed))
    for name in ("a.xmp", "._a.jpg", ".DS_Store", "Thumbs.db"):
        (tmp_path / "roll" / name).write_text("not a picture")
    return tmp_path / "roll"


def test_a_tree_is_mirrored_and_sidecars_pass_quietly(cli, roll, tmp_path):
    status, output, errors = cli("enhance", roll, save(tmp_path / "loose.png", dark()), "-o", tmp_path / "out")
    assert (status, set(contents(tmp_path / "out"))) == (0, {*NAMES, "loose.png"})
    assert len(output.splitlines()) == 5
    assert errors.startswith("5 restored, 0 already there, 0 failed")


def test_running_again_does_only_what_is_missing(cli, roll):
    cli("enhance", roll, "-o", roll / "out")
    (roll / "out/a.jpg").unlink()
    (roll / "out/a.png").write_text("mine")
    (roll / f"out/.{files._digest(roll / 'out/a.jpg')}.1.part").write_text("left by a kill")
    assert cli("enhance", roll, "-o", roll / "out")[2].startswith("1 restored, 3 already there")
    assert (set(contents(roll / "out")), (roll / "out/a.png").read_text()) == (set(NAMES), "mine")


def test_without_an_output_results_go_beside_their_inputs_once(cli, roll, tmp_path):
    cli("enhance", roll)
    assert set(contents(tmp_path / "roll_enhanced")) == set(NAMES)
    for _ in range(2):
        cli("enhance", *roll.glob("a*.jpg"))
    assert sorted(path.name for path in roll.glob("a*.jpg")) == ["a.jpg", "a_enhanced.jpg"]


def test_nothing_is_replaced_without_overwrite(cli, roll, tmp_path):
    before = contents(roll)
    (tmp_path / "link").symlink_to(roll)
    for source, out in (
        (roll, roll),
        (roll, tmp_path / "link"),
        (roll / "a.jpg", roll / "a.png"),
        (roll / "a.jpg", roll),
    ):
        status, _, errors = cli("enhance", source, "-o", out)
        assert (status, "--overwrite" in errors, contents(roll)) == (1, True, before)
    assert cli("enhance", roll, "-o", roll, "--overwrite")[0] == 0
    assert {name for name, content in contents(roll).items() if content != before[name]} == set(NAMES)


def test_a_replaced_file_keeps_its_permissions(cli, roll):
    (roll / "a.jpg").chmod(0o600)
    cli("enhance", roll, "-o", roll, "--overwrite")
    assert (roll / "a.jpg").stat().st_mode & 0o777 == 0o600


def test_two_inputs_of_one_name_are_refused_before_any_work(cli, roll, tmp_path):
    status, _, errors = cli("enhance", roll, save(tmp_path / "a.jpg", dark()), "-o", tmp_path / "out")
    assert (status, "would both become" in errors, (tmp_path / "out").exists()) == (1, True, False)


def test_bad_files_are_named_and_the_rest_are_done(cli, roll, tmp_path):
    bad = {
        "empty.png": b"",
        "cut.jpg": (roll / "a.jpg").read_bytes()[:-60],
        "raw.CR2": b"x",
        "text.mp4": b"x",
        "old.avi": b"x",
    }
    for name, content in bad.items():
        (roll / name).write_bytes(content)
    (roll / "loop").symlink_to(roll)
    status, _, errors = cli("enhance", roll, "-o", tmp_path / "out")
    assert (status, set(contents(tmp_path / "out"))) == (1, set(NAMES))
    assert [name for name in bad if f"{name}: " not in errors] == []


def test_a_full_disk_leaves_no_half_file(cli, roll, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, _, errors = cli("enhance", roll, "-o", tmp_path / "out")
    assert (status, "the disk is full" in errors, contents(tmp_path / "out")) == (1, True, {})


def test_ranks_share_the_files(cli, roll, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        assert cli("enhance", roll, "-o", tmp_path / "out")[2].startswith("2 restored, 0 already there")
    assert set(contents(tmp_path / "out")) == set(NAMES)
