import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from samples import TINY_RUN, dark, save, tiny_model, words, write_pairs

import zoo
from zoo.recipes.schema import Train
from zoo.training.checkpoint import stored_record
from zoo.training.schedule import learning_rate
from zoo.training.soap import SOAP
from zoo.training.trainer import Trainer

FORMAT_1 = Path(__file__).with_name("format1")  # runs that commit 1701b65 left after two steps of four
GAN = {"train.procedure.width": 4, "train.procedure.history": 3, "model.dropout": 0.1, "data.apart": False}


def state(run):
    return load_file(run / "checkpoint.safetensors")


def assert_same_run(one, other):
    torch.testing.assert_close(state(one), state(other), rtol=0, atol=0)
    torch.testing.assert_close(*(zoo.build(run).state_dict() for run in (one, other)), rtol=0, atol=0)


def test_a_run_learns_and_ends_as_a_model_folder(pairs, tmp_path):
    run = zoo.train("glfs", tmp_path, overrides=TINY_RUN | {"data.root": pairs, "train.steps": 40, "train.lr": 1e-2})
    history = json.loads((run / "history.json").read_text())
    losses = [row["loss.l1"] for row in history if "loss.l1" in row]
    assert sum(losses[-5:]) < 0.8 * sum(losses[:5])
    assert zoo.build(run).recipe.results.validation["psnr"] == max(row.get("psnr", 0) for row in history)
    assert {"curves.png", "samples.png", "README.md"} <= {path.name for path in run.iterdir()}


@pytest.mark.parametrize(
    ("recipe", "more"),
    [("glfs", {"train.optimizer": name, "train.accumulate": 2, "augment.mixup": 0.5}) for name in ("adamw", "soap")]
    + [("glfs-unpaired", GAN)],
)
def test_an_interrupted_run_resumes_to_the_same_weights(pairs, tmp_path, monkeypatch, recipe, more):
    overrides = TINY_RUN | more | {"data.root": pairs, "train.steps": 6}
    whole, step = zoo.train(recipe, tmp_path / "whole", overrides=overrides), Trainer.step

    def interrupted(self, batches, number, progress):
        if number == 4:
            raise KeyboardInterrupt
        return step(self, batches, number, progress)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "step", interrupted)
        zoo.train(recipe, tmp_path / "broken", overrides=overrides)
    assert_same_run(whole, zoo.train(recipe, tmp_path / "broken", overrides=overrides))


def two_processes(recipe, overrides, run):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [sys.executable, *launch, "-m", "zoo", "train", recipe, *words(overrides), "--out", run]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def finished(process):
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors
    return errors


def test_two_processes_train_on_pairs(pairs, tmp_path):
    finished(two_processes("glfs", TINY_RUN | {"data.root": pairs, "train.accumulate": 2}, tmp_path))
    assert "in each of 2 processes" in zoo.build(tmp_path).recipe.results.compute


def test_two_processes_killed_and_resumed_equal_an_unbroken_gan(pairs, tmp_path):
    import psutil

    overrides = TINY_RUN | GAN | {"data.root": pairs, "train.steps": 18, "train.checks": 3}
    finished(two_processes("glfs-unpaired", overrides, tmp_path / "whole"))
    doomed = two_processes("glfs-unpaired", overrides, tmp_path / "killed")
    checkpoint = tmp_path / "killed/checkpoint.safetensors"
    while doomed.poll() is None and not (checkpoint.exists() and "procedure.1.output" in load_file(checkpoint)):
        time.sleep(0.05)
    for process in (*psutil.Process(doomed.pid).children(), doomed):
        process.send_signal(signal.SIGKILL)
    doomed.communicate()
    assert "resuming at step" in finished(two_processes("glfs-unpaired", overrides, tmp_path / "killed"))
    assert_same_run(tmp_path / "whole", tmp_path / "killed")
    saved = state(tmp_path / "whole")
    assert not torch.equal(saved["procedure.0.output"], saved["procedure.1.output"])


def test_a_loss_that_is_not_finite_stops_and_keeps_the_last_checkpoint(pairs, tmp_path):
    @zoo.register()
    class Failing(zoo.Loss):
        calls = 0

        def forward(self, tensors):
            self.calls += 1
            return tensors["output"].mean() * (torch.nan if self.calls == 3 else 1)

    with pytest.raises(zoo.ZooError, match="'odd' is not finite at step 3"):
        zoo.train("glfs", tmp_path, overrides=TINY_RUN | {"data.root": pairs, "losses.odd": {"type": "Failing"}})
    assert all(tensor.isfinite().all() for tensor in state(tmp_path).values())
    assert zoo.build(tmp_path).recipe.results.compute.startswith("2 steps")


def test_a_time_budget_ends_the_run(pairs, tmp_path):
    overrides = TINY_RUN | {"data.root": pairs, "train.steps": 10**9, "train.minutes": 0.002, "train.precision": "bf16"}
    assert "0.0 minutes" in zoo.build(zoo.train("glfs", tmp_path, overrides=overrides)).recipe.results.compute


def test_the_saved_weights_are_the_moving_average(pairs, tmp_path, monkeypatch):
    weights, step = [], Trainer.step

    def watched(self, *arguments):
        weights[:] = weights or [self.model.output.weight.detach().clone()]
        losses = step(self, *arguments)
        weights.append(self.model.output.weight.detach().clone())
        return losses

    monkeypatch.setattr(Trainer, "step", watched)
    run = zoo.train("glfs", tmp_path, overrides=TINY_RUN | {"data.root": pairs, "train.ema": 0.2, "train.keep": "last"})
    expected = weights[0]
    for decay, weight in zip((1 / 10, 2 / 11, 0.2, 0.2), weights[1:], strict=True):
        expected = decay * expected + (1 - decay) * weight
    torch.testing.assert_close(zoo.build(run).output.weight, expected, atol=1e-7, rtol=0)
    assert not torch.allclose(expected, weights[-1], atol=1e-6, rtol=0)


def test_a_run_refuses_other_photos_and_another_start(tmp_path):
    root, start = write_pairs(tmp_path / "pairs"), zoo.save(tiny_model(), tmp_path / "start")
    overrides = TINY_RUN | {"data.root": root, "train.init": str(start), "train.steps": 1}
    run = zoo.train("glfs", tmp_path / "run", overrides=overrides)
    overrides["data.root"] = root = root.rename(tmp_path / "moved")
    zoo.train("glfs", run, overrides=overrides)
    other = zoo.save(tiny_model(), tmp_path / "other")
    with pytest.raises(zoo.ZooError, match=r"another train\.init"):
        zoo.train("glfs", run, overrides=overrides | {"train.init": str(other)})
    for number in (0, 1):
        save(root / f"low/{number}.png", dark(seed=number) // 2)
    with pytest.raises(zoo.ZooError, match="another set of photos"):
        zoo.train("glfs", run, overrides=overrides)


@pytest.mark.parametrize("name", ["paired", "cycle"])
def test_a_run_of_format_1_opens_whole_and_resumes(pairs, tmp_path, monkeypatch, name):
    run = shutil.copytree(FORMAT_1 / name, tmp_path / name)
    saved, restored, step = state(run), {}, Trainer.step
    torch.testing.assert_close(zoo.build(run).state_dict(), load_file(run / "model.safetensors"), atol=0, rtol=0)

    def watched(self, batches, number, progress):
        restored.setdefault(number, {key: tensor.clone() for key, tensor in self.state_dict().items()})
        return step(self, batches, number, progress)

    monkeypatch.setattr(Trainer, "step", watched)
    zoo.train(shutil.copy(run / "recipe.yaml", tmp_path / "mine.yaml"), run, overrides={"data.root": pairs})
    assert list(restored) == [2, 3]
    renamed = {"average": "ema", "optimiser": "optimizer", "memory": "procedure", "phases": "phases"}
    expected = {".".join([renamed[key.split(".")[0]], *key.split(".")[1:]]): tensor for key, tensor in saved.items()}
    torch.testing.assert_close(restored[2], expected, atol=0, rtol=0)
    assert stored_record(run).step == 4


def test_another_runs_folder_and_a_strangers_are_left_alone(pairs, tmp_path):
    overrides = TINY_RUN | {"data.root": pairs}
    run = zoo.train("glfs", tmp_path / "run", overrides=overrides)
    with pytest.raises(zoo.ZooError, match=r"another train\.lr"):
        zoo.train("glfs", run, overrides=overrides | {"train.lr": 0.5})
    with pytest.raises(zoo.ZooError, match="not empty"):
        zoo.train("glfs", tmp_path, overrides=overrides)


@pytest.mark.parametrize(
    ("train", "expected"),
    [
        (Train(schedule="linear", hold=0.5), {0: 1, 0.5: 1, 0.75: 0.5, 1: 0}),
        (Train(warmup=0.2, final_lr=0.1), {0.1: 0.5, 0.2: 1, 0.6: 0.55, 1: 0.1}),
    ],
)
def test_the_schedules(train, expected):
    assert {at: learning_rate(train, 1, at) for at in expected} == pytest.approx(expected)


def descend(optimizer_class, shape, loss):
    torch.manual_seed(1)
    weight = torch.zeros(shape, requires_grad=True)
    optimizer = optimizer_class([weight], lr=0.05, betas=(0.9, 0.98), weight_decay=0)
    for _ in range(400):
        optimizer.zero_grad()
        loss(weight).backward()
        optimizer.step()
    return weight.detach()


def test_soap_is_adam_on_a_vector():
    ours, adams = (descend(kind, 5, lambda w: (w - torch.randn(5)).square().sum()) for kind in (SOAP, torch.optim.Adam))
    torch.testing.assert_close(ours, adams, atol=1e-4, rtol=0)


def test_soap_solves_an_ill_conditioned_problem_that_adam_does_not():
    mixing = torch.logspace(0, -2, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
    truth = torch.randn(4, 12)

    def loss(weight):
        return (torch.randn(8, 12) @ mixing @ (weight - truth).T).abs().mean()

    ours, adams = ((descend(kind, (4, 12), loss) - truth).norm() for kind in (SOAP, torch.optim.Adam))
    assert ours < adams / 3
