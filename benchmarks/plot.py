"""Draw docs/quality.png from the output of speed.py: python benchmarks/plot.py speed.jsonl"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

import zoo

# Milliseconds for 600x400, and PSNR, from a run of the peers in which the yardstick took PEERS_YARDSTICK.
PEERS_YARDSTICK = 5200
PEERS = {
    "lol_eval15": {
        "SCI": (6, 14.85),
        "Zero-DCE++": (8, 15.36),
        "FLOL": (165, 21.07),
        "LYT-Net": (646, 24.13),
        "IAT": (839, 23.38),
        "Zero-IG": (1310, 22.19),
        "HVI-CIDNet": (2252, 23.81),
        "Retinexformer": (5200, 25.16),
    },
    "hsts": {"Dark channel": (31, 16.8), "AOD-Net": (40, 20.6), "LKD-Net-T (outdoor)": (1252, 36.6)},
}

if __name__ == "__main__":
    rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    seconds = {row["model"]: row["python_s"] for row in rows if row["size"] == "600x400"}
    scores = {name: zoo.build(name).recipe.results.scores for name in zoo.list_models() if name in seconds}
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (test_set, peers) in zip(figure.subplots(1, 2), PEERS.items(), strict=True):
        points = [(name, ms / PEERS_YARDSTICK, psnr, "grey") for name, (ms, psnr) in peers.items()]
        for name, measured in scores.items():
            if test_set in measured:
                points.append((name, seconds[name] / seconds["yardstick"], measured[test_set]["psnr"], "crimson"))
        for name, time, psnr, colour in points:
            axes.plot(time, psnr, "o", color=colour)
            axes.annotate(name, (time, psnr), (0, 6), textcoords="offset points", ha="center", size=9, color=colour)
        axes.set(xscale="log", xlabel="time for 600x400, as a share of Retinexformer's", ylabel="PSNR (dB)")
        axes.set_title(test_set)
        axes.margins(0.12)
    figure.savefig(Path(__file__).parents[1] / "docs/quality.png", dpi=90)
