"""Projected L-BFGS with a backtracking line search (Nocedal and Wright, algorithms 7.4 and 3.1)."""

from collections.abc import Callable

import numpy as np

from vizinho.arrays import Floats


def minimise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    max_move: float,
    steps: int,
    is_late: Callable[[], bool],
) -> Floats:
    """Descend from `start`, moving no parameter by more than `max_move`."""
    low, high = start - max_move, start + max_move
    point, (loss, gradient) = start, objective(start)
    history: list[tuple[Floats, Floats]] = []
    for _ in range(steps):
        free = np.where(gradient > 0, point > low, point < high)
        direction = -_newton_step(gradient * free, [(s * free, y * free) for s, y in history])
        for length in (1, 0.3, 0.1, 0.01):
            trial = (point + length * direction * free).clip(low, high)
            trial_loss, trial_gradient = objective(trial)
            if trial_loss < loss:
                break
        else:
            break
        history.append((trial - point, trial_gradient - gradient))
        point, loss, gradient = trial, trial_loss, trial_gradient
        if is_late():
            break
    return point


def _newton_step(gradient: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """Apply the inverse Hessian that past steps s and changes of gradient y imply."""
    # Only steps along which the loss curved upwards keep the estimate positive definite.
    history = [(s, y) for s, y in history if s @ y > 1e-12]
    step, alphas = gradient.copy(), []
    for s, y in reversed(history):
        alphas.append(s @ step / (s @ y))
        step -= alphas[-1] * y
    for s, y in history[-1:]:
        step *= s @ y / (y @ y)
    for (s, y), alpha in zip(history, reversed(alphas), strict=True):
        step += (alpha - y @ step / (s @ y)) * s
    return step
