"""`zoo.evaluate`: models and folders of results, scored side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np

from zoo.errors import ZooError
from zoo.evaluation.benchmarks import find_benchmarks
from zoo.evaluation.bootstrap import paired_interval
from zoo.evaluation.methods import FolderMethod, Method, ModelLike, ModelMethod, labelled
from zoo.evaluation.metrics import Case, Metric, find_metric
from zoo.evaluation.scores import Difference, Scores
from zoo.evaluation.sets import Entry, PictureSet, eight_bit, from_folders
from zoo.evaluation.sheet import draw_sheet, shrink
from zoo.media.picture import Picture
from zoo.media.writing import write_picture
from zoo.models.fingerprints import fingerprint, has_twin
from zoo.ops.pixels import from_float, to_float
from zoo.progress import progress_bar

SHEET_ROWS = 8
Folder = str | Path


def evaluate(
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike] = (),
    inputs: Folder | None = None,
    targets: Folder | None = None,
    *,
    outputs: Folder | Sequence[Folder] | Mapping[str, Folder] = (),
    benchmark: str | Sequence[str] = (),
    data: Folder | None = None,
    metrics: Sequence[str] | None = None,
    scale_to_reference: bool = False,
    tta: bool = False,
    multiple: int = 1,
    sheet: str | Path | None = None,
    device: str | None = None,
) -> list[Scores]:
    """Score each method's 8-bit output: by PSNR and SSIM where there are references, else by LOE, DE and EME.

    models: names, folders, or any modules from RGB [1,3,H,W] in [0, 1] to the same. A mapping gives their labels.
    outputs: folders of results that other tools wrote, likewise.
    benchmark, data: one or more named test sets and the folder that holds them, in place of `inputs` and `targets`.
    scale_to_reference: first scale each output to its reference's mean, which flatters a method.
    multiple: pad the pictures for a module from elsewhere, so that their sides are multiples of this.
    sheet: a PNG to write, with the methods' results side by side.
    """
    networks = labelled(models)
    folders = [(label, Path(folder).expanduser()) for label, folder in labelled(outputs)]
    if not (networks or folders):
        raise ZooError("name a model to score, or a folder of results with --outputs")
    if multiple < 1:
        raise ZooError(f"multiple is at least 1, not {multiple}")
    benchmarks = [benchmark] if isinstance(benchmark, str) else benchmark
    has_inputs, has_targets = bool(inputs or benchmarks), bool(targets or benchmarks)
    usual = ("psnr", "ssim") if has_targets else ("loe", "de", "eme") if has_inputs else ("de", "eme")
    chosen = {name.lower(): find_metric(name.lower()) for name in metrics or usual}
    needy = [name for name, metric in chosen.items() if metric.needs_target] + ["scaling"] * scale_to_reference
    if needy and not has_targets:
        raise ZooError(f"{needy[0]} needs references; give their folder with --targets")
    if (networks or "loe" in chosen) and not has_inputs:
        raise ZooError("give the dark or hazy photos with --inputs, or a test set with --benchmark and --data")
    # Without inputs, the references or the results themselves say which pictures there are.
    sets = _sets(benchmarks, data, inputs or targets or (None if benchmarks else folders[0][1]), targets)
    # First, so that a missing result is found before any model is loaded.
    written: list[Method] = [FolderMethod(label, folder, sets) for label, folder in folders]
    methods = [ModelMethod(label, model, tta, device, multiple) for label, model in networks] + written
    results, rows = [], []
    for pictures in sets:
        with TemporaryDirectory() as scratch:
            scorer = Scorer(methods, chosen, pictures, scale_to_reference, Path(scratch))
            results += scorer.run(max(SHEET_ROWS // len(sets), 1) if sheet else 0)
            rows += scorer.rows
    if sheet:
        headings = ["input", *(method.label for method in methods), *["reference"] * has_targets]
        skipped = not has_inputs
        draw_sheet(Path(sheet), headings[skipped:], [row[skipped:] for row in rows])
    return results


def _sets(benchmarks: Sequence[str], *folders: Folder | None) -> list[PictureSet]:
    data, inputs, targets = (Path(folder).expanduser() if folder else None for folder in folders)
    if inputs and (benchmarks or data):
        raise ZooError("give --benchmark and --data, or --inputs and --targets, but not both")
    return [from_folders(inputs, targets)] if inputs else find_benchmarks(benchmarks, data)


class Scorer:
    """Every method on one set, a picture at a time. `scratch` takes the pictures that a metric of folders needs."""

    def __init__(
        self,
        methods: Sequence[Method],
        metrics: Mapping[str, Metric],
        pictures: PictureSet,
        scaled: bool,
        scratch: Path,
    ) -> None:
        self.methods, self.metrics, self.pictures, self.scaled, self.scratch = (
            methods,
            metrics,
            pictures,
            scaled,
            scratch,
        )
        self.results = [
            Scores(method.label, method.parameters, method.gflops, scaled, method.tta, benchmark=pictures.benchmark)
            for method in methods
        ]
        self.times: list[list[float]] = [[] for _ in methods]
        self.scenes: dict[str, bytes] = {}
        self.rows: list[list[np.ndarray]] = []

    def run(self, sheet_rows: int) -> list[Scores]:
        entries = self.pictures.entries
        with progress_bar("scoring", len(entries)) as show:
            for number, entry in enumerate(entries):
                show(number, entry.name)
                source, *shown = self._score(entry)
                if any(metric.of_folders for metric in self.metrics.values()):
                    for index, pixels in enumerate(shown):
                        write_picture(Picture(pixels), self.scratch / str(index) / f"{number}.png")
                if sheet_rows and number % -(-len(entries) // sheet_rows) == 0:
                    self.rows.append([shrink(pixels) for pixels in (source, *shown)])
        for index in range(len(self.methods)):
            self._summarise(index)
        return self.results

    def _score(self, entry: Entry) -> list[np.ndarray]:
        """Returns the input, each method's output, and the reference if there is one."""
        source, target = self.pictures.read(entry)
        self.scenes[entry.name] = fingerprint(source if target is None else target)
        shown = [eight_bit(source)]
        for method, scores, times in zip(self.methods, self.results, self.times, strict=True):
            output, seconds = method.result(entry, source)
            if seconds is not None:
                times.append(seconds)
            if self.scaled:
                output = from_float(to_float(output) * float(target.mean() / max(output.mean(), 1e-6)), np.uint8)
            case = Case(shown[0], output, target)
            scores.images[entry.name] = {
                name: metric.of_case(case) for name, metric in self.metrics.items() if metric.of_case
            }
            shown.append(output)
        return shown if target is None else [*shown, target]

    def _summarise(self, index: int) -> None:
        scores, seen = self.results[index], self.methods[index].seen
        scores.seconds = median(self.times[index]) if self.times[index] else None
        means = _means(list(scores.images.values()))
        folders = str(self.scratch / str(index)), str(self.scratch / str(len(self.methods)))
        for name, metric in self.metrics.items():
            scores.mean[name] = metric.of_folders(*folders) if metric.of_folders else means[name]
        if seen:
            twinned = {name: has_twin(scene, seen) for name, scene in self.scenes.items()}
            scores.twins = [name for name in twinned if twinned[name]]
            scores.mean_without_twins = _means([scores.images[name] for name in twinned if not twinned[name]])
        first, entries = self.results[0], self.pictures.entries
        for name in means if index else ():
            gaps = [scores.images[entry.name][name] - first.images[entry.name][name] for entry in entries]
            if interval := paired_interval(gaps, [entry.reference or entry.input for entry in entries]):
                scores.difference[name] = Difference(first.model, fmean(gaps), *interval)


def _means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: fmean(row[name] for row in rows) for name in rows[0]} if rows else {}
