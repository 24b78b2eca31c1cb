"""How large an answer can be, known before it is made."""

from vizinho.catalog import Snapshot
from vizinho.learn.calibration import MAX_ROWS
from vizinho.query.outputs import Output

# The longest that a float64 is written, with the punctuation around it.
NUMBER_BYTES = 28
# The keys of a neighbour, its distance, its weight and a target that is a number.
NEIGHBOUR_BYTES = 48 + 3 * NUMBER_BYTES


def instance_bytes(snapshot: Snapshot, outputs: list[Output], k: int) -> int:
    """Return about the most JSON that one instance can add to an answer."""
    targets, total = snapshot.required_targets(), 0
    for output in outputs:
        target = targets[output.target]
        label, classes = target.longest_label + NUMBER_BYTES, len(target.column.labels)
        if output.field == "probabilities":
            # Counting a numeric target's classes would cost more than a small request does.
            total += min(k, classes or k) * label
        elif output.field == "sets":
            total += min(k + MAX_ROWS, classes or len(target.class_counts)) * label
        elif output.field == "neighbors":
            total += k * (neighbour_bytes(snapshot, output.columns) + target.longest_label)
        else:
            total += label
    return total


def neighbour_bytes(snapshot: Snapshot, columns: tuple[str, ...]) -> int:
    cells = sum(len(key) + snapshot.longest_cell(key) + NUMBER_BYTES for key in columns)
    return NEIGHBOUR_BYTES + cells
