"""Draws the ratios that `bench.grid --json` wrote: python -m bench.chart CELLS.json OUT.svg"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

COLOURS = {"1 connection": "#8ec5bd", "32 connections": "#2a8c82", "batch of 1,000": "#12413c"}
GOAL = 2


def draw(cells: list[dict], out: Path) -> None:
    ratios = {(cell["data"], cell["load"]): cell["ours"][0] / cell["peer"][0] for cell in cells}
    shapes = list(dict.fromkeys(cell["data"] for cell in cells))
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 3.4), layout="constrained")
    for place, (load, colour) in enumerate(COLOURS.items()):
        heights = [ratios[shape, load] for shape in shapes]
        bars = axes.bar(
            np.arange(len(shapes)) + (place - 1) * 0.27, heights, 0.25, label=load, color=colour
        )
        axes.bar_label(bars, fmt="%.1f×", fontsize=8)
    axes.axhline(
        GOAL, color="#c2571a", linestyle="--", linewidth=1, label="twice the peer", zorder=0
    )
    axes.set_xticks(range(len(shapes)), [shape.replace("x", " × ") for shape in shapes])
    axes.set(ylabel="rows a second, as a multiple of the best peer's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(out, metadata={"Date": None})


if __name__ == "__main__":
    draw(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
