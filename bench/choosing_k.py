"""Draw error against k from the service's own /evaluate answers: python -m bench.choosing_k"""

from pathlib import Path
from typing import Any

import httpx
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes

from bench.real_tables import DATASET, checked
from bench.servers import vizinho

ROOT = Path(__file__).parents[1]
WEIGHTS = ["uniform", "distance", "triangular"]
TICKS = [1, 3, 10, 30, 100, 300]


def draw(axes: Axes, evaluation: dict[str, Any]) -> None:
    for weights in WEIGHTS:
        curve = [(s["k"], s["rmse"]) for s in evaluation["results"] if s["weights"] == weights]
        axes.plot(*zip(*curve, strict=True), label=weights)
    best = evaluation["best"]
    axes.plot(best["k"], best["rmse"], "ko", label=f"best: k = {best['k']}")
    axes.set(xscale="log", xlabel="← variance              k              bias →")
    axes.set_xticks(TICKS, labels=map(str, TICKS))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def main() -> None:
    tables = {
        "houses.csv: little noise": (ROOT / "examples" / "houses.csv").read_bytes(),
        "diabetes: much noise": load_diabetes(as_frame=True).frame.to_csv(index=False),
    }
    grid = {"k_max": TICKS[-1], "weights": WEIGHTS, "aggregators": ["mean"]}
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    figure.supylabel("leave-one-out RMSE", fontsize="medium")
    with vizinho() as url, httpx.Client(base_url=url, timeout=None) as http:
        for axes, (title, table) in zip(figure.subplots(ncols=2), tables.items(), strict=True):
            checked(http.put(DATASET, content=table, params={"target": "-1"}))
            draw(axes, checked(http.post(f"{DATASET}/evaluate", json=grid)).json())
            axes.set_title(title)
    figure.savefig(ROOT / "docs" / "reference" / "choosing-k.png", dpi=110)


if __name__ == "__main__":
    main()
