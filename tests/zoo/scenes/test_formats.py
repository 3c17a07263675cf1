import gzip
import struct

import numpy as np
import pytest
import torch
import zstandard
from gsplat import export_splats
from hypothesis import given
from hypothesis import strategies as st
from splats import random_gaussians, tilted_camera
from torch.nn import functional as F

import zoo
from zoo.interfaces.renderer import Gaussians, renderer_for
from zoo.scenes.opening import read_gaussians
from zoo.scenes.ply import write_ply
from zoo.scenes.splat import write_splat
from zoo.scenes.spz import write_spz

WRITERS = {"ply": write_ply, "spz": write_spz, "splat": write_splat}


def storable(count=50, degree=3):
    """With the colours that eight bits hold, and none so faint that gsplat drops it."""
    means, quaternions, scales, opacities, harmonics = random_gaussians(count, degree)
    return Gaussians(means, F.normalize(quaternions), scales, opacities.clamp(0.02, 0.98), harmonics.clamp(-0.9, 0.9))


def by_gsplat(gaussians, kind="ply"):
    means, quaternions, scales, opacities, harmonics = gaussians
    stored = means, scales.log(), quaternions, opacities.logit(1e-7), harmonics[:, :1], harmonics[:, 1:]
    return export_splats(*stored, format=kind)


def assert_alike(read, wanted, tolerance=0.04):
    """In any order, and with either sign of a quaternion."""
    assert len(read.means) == len(wanted.means)
    read = Gaussians(*(tensor[torch.cdist(wanted.means, read.means).argmin(1)] for tensor in read))
    torch.testing.assert_close(read.means, wanted.means, atol=0.005, rtol=0)
    torch.testing.assert_close(read.scales, wanted.scales, atol=0, rtol=0.04)
    torch.testing.assert_close(read.opacities, wanted.opacities, atol=0.005, rtol=0)
    torch.testing.assert_close(read.harmonics, wanted.harmonics[:, : read.harmonics.shape[1]], atol=tolerance, rtol=0)
    assert F.cosine_similarity(read.quaternions, wanted.quaternions).abs().min() > 0.999


@pytest.mark.parametrize("degree", range(4))
def test_our_ply_and_gsplats_read_alike(degree, tmp_path):
    gaussians = storable(50, degree)
    write_ply(gaussians, tmp_path / "ours.ply")
    (tmp_path / "theirs.ply").write_bytes(by_gsplat(gaussians))
    header, table = (tmp_path / "ours.ply").read_bytes().split(b"end_header\n")
    header = header.decode().replace("binary_little_endian", "ascii") + "end_header"
    with (tmp_path / "text.ply").open("wb") as file:
        np.savetxt(file, np.frombuffer(table, "<f4").reshape(50, 62), newline="\r\n", header=header, comments="")
    for name in ("ours", "theirs", "text"):
        torch.testing.assert_close(read_gaussians(tmp_path / f"{name}.ply"), gaussians)


@pytest.mark.parametrize(("kind", "name", "harmonics"), [("ply_compressed", "a.ply", 16), ("splat", "a.splat", 1)])
def test_gsplats_compact_files_are_read(kind, name, harmonics, tmp_path):
    (tmp_path / name).write_bytes(by_gsplat(gaussians := storable(600), kind))
    assert_alike(read := read_gaussians(tmp_path / name), gaussians)
    assert read.harmonics.shape[1] == harmonics


@given(st.sampled_from(["spz", "splat"]), st.integers(0, 3), st.integers(1, 30), st.sampled_from([1, 3000]))
def test_our_compact_files_read_back(tmp_path_factory, suffix, degree, count, extent):
    gaussians, path = storable(count, degree), tmp_path_factory.getbasetemp() / f"compact.{suffix}"
    gaussians = gaussians._replace(means=gaussians.means * extent)
    WRITERS[suffix](gaussians, path)
    assert_alike(read_gaussians(path), gaussians)


def test_an_spz_of_noise_takes_under_a_fifth_of_its_ply(tmp_path):
    for suffix in ("ply", "spz"):
        WRITERS[suffix](random_gaussians(3000), tmp_path / f"a.{suffix}")
    assert (tmp_path / "a.spz").stat().st_size < (tmp_path / "a.ply").stat().st_size / 5


@pytest.mark.parametrize("version", [2, 3, 4])
def test_an_spz_reads_as_its_specification_says(version, tmp_path):
    rotation = bytes([204, 127, 127]) if version == 2 else struct.pack("<I", 3 << 30 | 434 << 20)  # x 0.6, w 0.8
    position = b"".join(value.to_bytes(3, "little", signed=True) for value in (4096, -2048, 8192))
    streams = [position, b"\x33", bytes([166, 128, 89]), bytes([160, 144, 176]), rotation, bytes([192] * 9)]
    header = struct.pack("<4sIIBBB", b"NGSP", version, 1, 1, 12, 0)
    content = gzip.compress(header + b"\0" + b"".join(streams))
    if version == 4:
        frames = list(map(zstandard.compress, streams))
        table = b"".join(struct.pack("<QQ", len(a), len(b)) for a, b in zip(frames, streams, strict=True))
        content = header + struct.pack("<BI12x", 6, 32) + table + b"".join(frames)
    (tmp_path / "a.spz").write_bytes(content)
    harmonics = [[1, 0, -1], [-0.5] * 3, [-0.5] * 3, [0.5] * 3]  # those of y and z change sign, as y and z do
    wanted = [1, 0.5, -2], [0.8, 0.6, 0, 0], np.exp([0, -1, 1]).tolist(), 0.2, harmonics
    assert_alike(read_gaussians(tmp_path / "a.spz"), Gaussians(*(torch.tensor([value]) for value in wanted)))


def test_an_spz_holds_the_same_scene_turned_half_round_x(tmp_path, monkeypatch):
    write_spz(gaussians := storable(200), tmp_path / "a.spz")
    monkeypatch.setattr("zoo.scenes.spz.AXIS_SIGNS", np.ones(3))
    monkeypatch.setattr("zoo.scenes.spz.HARMONIC_SIGNS", np.ones((15, 1)))
    stored, camera, renderer = (
        read_gaussians(tmp_path / "a.spz"),
        tilted_camera(48, 32),
        renderer_for(torch.device("cpu")),
    )
    turned = camera._replace(world_to_camera=camera.world_to_camera * torch.tensor([1, -1, -1, 1]))
    assert (renderer.render(stored, turned).colour - renderer.render(gaussians, camera).colour).abs().mean() < 0.02


def test_other_tools_files_hold_the_gaussians_of_their_ply(shared):
    folder = shared / "cases/scenes"
    for name in ("three.spz", "three.splat"):
        assert_alike(read_gaussians(folder / name), read_gaussians(folder / "three.ply"), tolerance=0.07)
    assert len(read_gaussians(folder / "supersplat.compressed.ply").means) == 64


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        ("ply", lambda content: content[:-9], "cut short, at 49 of 50"),
        ("ply", lambda content: content[:200], "not a PLY file"),
        ("ply", lambda content: content.replace(b"scale_0", b"red"), "no 'scale_0'"),
        ("ply", lambda content: content.replace(b"vertex 50", b"vertex 99999999999"), "limit"),
        ("ply", lambda content: content.replace(b"vertex", b"chunk"), "damaged"),
        ("ply", lambda content: b"", "not a PLY, SPZ or .splat"),
        ("spz", lambda content: content[:-30], "damaged"),
        ("spz", lambda content: content[:-8] + bytes(8), "damaged"),
        ("spz", lambda content: gzip.compress(gzip.decompress(content)[:-1]), "cut short"),
        ("spz", lambda content: gzip.compress(struct.pack("<4sII4x", b"NGSP", 3, 2**31)), "limit"),
        ("spz", lambda content: struct.pack("<4sII4x", b"NGSP", 5, 1), "version 5"),
        ("splat", lambda content: content[:-1], "damaged"),
        ("splat", lambda content: b"not Gaussians..." * 8, "damaged"),
        ("splat", lambda content: b"", "holds no Gaussians"),
    ],
)
def test_a_bad_file_is_explained(suffix, change, message, tmp_path):
    WRITERS[suffix](storable(), path := tmp_path / f"a.{suffix}")
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(zoo.ZooError, match=message):
        zoo.render(path, tmp_path / "out")
