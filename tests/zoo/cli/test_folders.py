import errno
import os

import pytest
from PIL import Image
from rolls import NAMES, contents, write_roll
from samples import dark, save

from zoo.media.listing import walk
from zoo.restoring.planning import plan


@pytest.fixture
def roll(tmp_path):
    return write_roll(tmp_path / "roll")


def test_a_tree_is_mirrored_and_sidecars_pass_quietly(cli, roll, tmp_path):
    status, output, errors = cli("enhance", roll, save(tmp_path / "loose.png", dark()), "-o", tmp_path / "out")
    assert (status, set(contents(tmp_path / "out"))) == (0, {*NAMES, "loose.png"})
    assert len(output.splitlines()) == 5
    assert errors.startswith("5 dark, 0 fine, 0 already there, 0 failed")


def test_without_an_output_results_go_beside_their_inputs_once(cli, roll, tmp_path):
    cli("enhance", roll)
    assert set(contents(tmp_path / "roll_enhanced")) == set(NAMES)
    for _ in range(2):
        cli("enhance", *roll.glob("a*.jpg"))
    assert sorted(path.name for path in roll.glob("a*.jpg")) == ["a.jpg", "a_enhanced.jpg"]


def test_two_inputs_of_one_name_are_refused_before_any_work(cli, roll, tmp_path):
    status, _, errors = cli("enhance", roll, save(tmp_path / "a.jpg", dark()), "-o", tmp_path / "out")
    assert (status, "would both become" in errors, (tmp_path / "out").exists()) == (2, True, False)


def test_bad_files_are_named_and_the_rest_are_done(cli, roll, tmp_path):
    bad = {
        "empty.png": b"",
        "cut.jpg": (roll / "a.jpg").read_bytes()[:-60],
        "raw.CR2": b"x",
        "text.mp4": b"x",
        "old.avi": b"x",
        "old.ts": b"x",
        "old.flv": b"x",
    }
    for name, content in bad.items():
        (roll / name).write_bytes(content)
    (roll / "gone.jpg").symlink_to("nowhere")
    os.mkfifo(roll / "pipe.jpg")
    status, _, errors = cli("enhance", roll, "-o", tmp_path / "out")
    assert (status, set(contents(tmp_path / "out"))) == (1, set(NAMES))
    assert [name for name in (*bad, "gone.jpg", "pipe.jpg") if f"{name}: " not in errors] == []


def test_a_full_disk_leaves_no_half_file(cli, roll, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, _, errors = cli("enhance", roll, "-o", tmp_path / "out")
    assert (status, "the disk is full" in errors, contents(tmp_path / "out")) == (1, True, {})


def test_loops_and_unknown_files_are_named_and_stop_nothing(cli, roll, tmp_path):
    for name, leads_to in {"up": "..", "self": "self", "ping": "pong", "pong": "ping", "alias": "trip [2020]"}.items():
        (roll / name).symlink_to(leads_to)
    (roll / "film.r2d2").write_text("unknown")
    save(tmp_path / "outside.png", dark())
    status, _, errors = cli("enhance", roll, "-o", tmp_path / "out")
    assert (status, set(contents(tmp_path / "out"))) == (0, set(NAMES))
    assert [name for name in ("film.r2d2", "self", "ping") if name not in errors] == []


def test_an_unreadable_folder_is_named_and_the_rest_are_done(cli, roll, tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # chmod would not stop root
        if str(path).endswith("deep"):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        status, _, errors = cli("enhance", roll, "-o", tmp_path / "out")
    assert (status, set(contents(tmp_path / "out"))) == (1, set(NAMES[:3]))
    assert "deep: Permission denied" in errors


def test_folders_that_link_to_each_other_are_listed_once(tmp_path):
    folders = [save(tmp_path / f"away/{number}/a.png", dark()).parent for number in range(12)]
    for folder in (*folders, (tmp_path / "roll").mkdir() or tmp_path / "roll"):
        for other in folders:
            (folder / f"to-{other.name}").symlink_to(other)
    assert sorted(path.resolve().parent for path in walk(tmp_path / "roll", {".png"})) == sorted(folders)


def test_permissions_and_times_are_the_originals(cli, roll, tmp_path):
    for name, mode in (("a.jpg", 0o600), ("a.png", 0o444), ("trip [2020]", 0o700)):
        (roll / name).chmod(mode)
        os.utime(roll / name, ns=(0, 10**18 + 1))
    for extra in ([], ["--overwrite"]):
        assert cli("enhance", roll, "-o", tmp_path / "new/out", *extra)[0] == 0
        found = [(tmp_path / "new/out" / name).stat() for name in ("a.jpg", "a.png", "trip [2020]")]
        assert [status.st_mode & 0o777 for status in found] == [0o600, 0o444, 0o700]
        assert [status.st_mtime_ns for status in found[:2]] == [10**18 + 1] * 2


def test_format_converts_a_folder_and_loses_no_namesake(cli, roll, tmp_path):
    assert cli("enhance", roll, "-o", tmp_path / "out", "--format", "JPEG")[0] == 0
    formats = {name: Image.open(tmp_path / "out" / name).format for name in contents(tmp_path / "out")}
    assert formats == dict.fromkeys(["a.jpg", "a_png.jpg", NAMES[2], "trip [2020]/deep/b.jpg"], "JPEG")


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [(None, "a.tif a.JPG b.mov"), ("jpg", "a_CR2.jpg a.JPG b.mov"), (".mp4", "a.tif a.JPG b.mp4")],
)
def test_a_format_is_for_photos_or_for_clips(tmp_path, suffix, expected):
    for name in ("a.CR2", "a.JPG", "b.mov"):
        (tmp_path / name).touch()
    assert [transfer.target.name for transfer in plan([tmp_path], "out", "", suffix).transfers] == expected.split()
