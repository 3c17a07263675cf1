"""Draw docs/quality.png from the output of speed.py: python benchmarks/plot.py speed.jsonl"""

import json
import sys
from pathlib import Path

import peers
from matplotlib.figure import Figure
from score_tables import HEADINGS, ROOT, shipped_results

SHOWN = {"lowlight": "lol", "dehaze": "hsts"}


def points(task, seconds):
    """Each method's name, its time as a share of Retinexformer's in its own run, its PSNR and its colour."""
    for label, scores in peers.SCORES[task].items():
        if (name := label.partition(",")[0]) in peers.MILLISECONDS:
            yield name, peers.MILLISECONDS[name] / peers.MILLISECONDS["Retinexformer"], scores[SHOWN[task]][0], "grey"
    for name, results in shipped_results(task).items():
        if name in seconds:
            yield name, seconds[name] / seconds["yardstick"], results["scores"][SHOWN[task]]["psnr"], "crimson"


if __name__ == "__main__":
    rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    seconds = {row["model"]: row["python_s"] for row in rows if row.get("size") == "600x400"}
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, task in zip(figure.subplots(1, 2), SHOWN, strict=True):
        for name, time, psnr, colour in points(task, seconds):
            axes.plot(time, psnr, "o", color=colour)
            axes.annotate(name, (time, psnr), (0, 6), textcoords="offset points", ha="center", size=9, color=colour)
        axes.set(xscale="log", xlabel="time for 600x400, as a share of Retinexformer's", ylabel="PSNR (dB)")
        axes.set_title(HEADINGS[SHOWN[task]])
        axes.margins(0.12)
    figure.savefig(ROOT / "docs/quality.png", dpi=90)
