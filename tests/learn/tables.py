"""A table to learn from, of any length."""

import numpy as np
import polars as pl


def table(task, rows, seed=0, noise_columns=4):
    """y follows a, b and kind, and is noisier where a is positive. The other columns are idle."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    kind = rng.choice(["red", "green", "blue"], rows)
    y = 2 * a + np.sin(2 * b) + (kind == "red") + rng.normal(size=rows) * np.where(a > 0, 1, 0.1)
    if task == "classification":
        y = np.array(["low", "middle", "high"])[np.digitize(y, [-0.5, 1.5])]
    idle = {f"idle{n}": rng.normal(size=rows) for n in range(noise_columns)}
    return pl.DataFrame({"a": a, "b": b, "kind": kind, **idle, "y": y})
