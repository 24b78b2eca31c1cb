"""How large an answer can be, known before it is made."""

from vizinho.catalog import Snapshot
from vizinho.learn.calibration import MAX_ROWS
from vizinho.query.outputs import Output

# The longest that a float64 is written, with the punctuation around it.
NUMBER_BYTES = 28
# The keys of a neighbour, its distance and its weight.
NEIGHBOUR_BYTES = 48 + 2 * NUMBER_BYTES


def instance_bytes(snapshot: Snapshot, outputs: list[Output], k: int) -> int:
    """Return about the most JSON that one instance can add to an answer."""
    label = snapshot.longest_label + NUMBER_BYTES
    total = 0
    for output in outputs:
        if output.field == "probabilities":
            # Counting a numeric target's classes would cost more than a small request does.
            total += min(k, len(snapshot.model.target.labels) or k) * label
        elif output.field == "sets":
            total += (
                min(k + MAX_ROWS, len(snapshot.model.target.labels or snapshot.class_counts))
                * label
            )
        elif output.field == "neighbors":
            cells = sum(len(key) + snapshot.longest_cell(key) for key in output.columns)
            total += k * (NEIGHBOUR_BYTES + label + cells + len(output.columns) * NUMBER_BYTES)
        else:
            total += label
    return total
