"""Draw error against k from the service's own /evaluate answer: python -m bench.choosing_k"""

from pathlib import Path

import httpx
from matplotlib.figure import Figure

from bench.real_tables import checked
from bench.servers import vizinho

ROOT = Path(__file__).parents[1]
GRID = {"k_max": 100, "weights": ["uniform", "distance", "triangular"], "aggregators": ["mean"]}


def main() -> None:
    with vizinho() as url, httpx.Client(base_url=url, timeout=None) as http:
        houses = (ROOT / "examples" / "houses.csv").read_bytes()
        checked(http.put("/datasets/houses?target=price", content=houses))
        answer = checked(http.post("/datasets/houses/evaluate", json=GRID)).json()

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for weights in GRID["weights"]:
        curve = [(s["k"], s["rmse"] / 1000) for s in answer["results"] if s["weights"] == weights]
        axes.plot(*zip(*curve, strict=True), label=weights)
    best = answer["best"]
    axes.plot(
        best["k"], best["rmse"] / 1000, "ko", label=f"best: k = {best['k']}, {best['weights']}"
    )
    axes.axhline(answer["baseline"]["rmse"] / 1000, color="grey", ls=":", label="always the mean")
    axes.text(0.01, 0.03, "← variance: follows the noise", transform=axes.transAxes)
    axes.text(0.99, 0.03, "bias: blurs the signal →", transform=axes.transAxes, ha="right")

    ticks = [1, 2, 5, 10, 20, 50, 100]
    axes.set(xscale="log", xlabel="k", ylabel="leave-one-out RMSE, thousands", ylim=(0, None))
    axes.set_xticks(ticks, labels=map(str, ticks))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, 0.93))
    figure.savefig(ROOT / "docs" / "choosing-k.png", dpi=130)


if __name__ == "__main__":
    main()
