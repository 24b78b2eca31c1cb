// The part of the plane that is shown. A point is `[x, y]`; a share runs from 0 to 1 across the view.

const MARGIN = 0.06;
const CLOSE_MARGIN = 0.35;
// How many steps of an arrow key, and how many distinct clicks, span the view.
const KEY_STEPS = 40;
const CLICK_STEPS = 400;

function range(axis, rows, margin) {
  const values = rows.map(axis.read).filter(Number.isFinite);
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const room = Math.max((high - low) * margin, (axis.unit ?? 0) / 2) || Math.abs(low) / 100 || 1;
  return [low - room, high + room];
}

/** A view of `rows` on a pair of axes. */
export function viewOf(axes, rows, isClose) {
  const ranges = axes.map((axis) => range(axis, rows, isClose ? CLOSE_MARGIN : MARGIN));
  const spans = ranges.map(([low, high]) => high - low);
  const pointOf = (row) => axes.map((axis) => axis.read(row));
  const pointAt = (shares) => shares.map((share, i) => ranges[i][0] + share * spans[i]);
  const offset = (row, point) => pointOf(row).map((value, i) => (value - point[i]) / spans[i]);

  function nearest(candidates, point) {
    const distances = candidates.map((row) => Math.hypot(...offset(row, point)));
    return candidates[distances.indexOf(Math.min(...distances))];
  }

  function written(row, point, steps) {
    const write = (moved, axis, i) =>
      point[i] === null ? moved : axis.write(moved, point[i], steps[i]);
    return axes.reduce(write, row);
  }
  const clickSteps = axes.map((axis, i) => Math.max(axis.unit ?? 0, spans[i] / CLICK_STEPS));

  return {
    axes,
    ranges,
    pointAt,
    holds: (row) =>
      pointOf(row).every(
        (value, i) => value === null || (ranges[i][0] <= value && value <= ranges[i][1]),
      ),
    exactlyAt: (point) =>
      written(
        {},
        point,
        spans.map((span) => span / 1e6),
      ),

    /** The query after a click. A projection cannot be undone, so there it takes the nearest row. */
    clicked(query, shares, sample) {
      return axes[0].write
        ? written(query, pointAt(shares), clickSteps)
        : nearest(sample, pointAt(shares));
    },

    /** The query after a step along axis `i`, forward for a `sign` of 1. */
    stepped(query, i, sign, sample) {
      const point = pointOf(query);
      if (!axes[0].write) {
        const isAhead = (move) => sign * move[i] > Math.abs(move[1 - i]);
        return (
          nearest(
            sample.filter((row) => isAhead(offset(row, point))),
            point,
          ) ?? query
        );
      }
      const step = Math.max(axes[i].unit ?? 0, spans[i] / KEY_STEPS);
      const from = point[i] ?? pointAt([0.5, 0.5])[i];
      return written(query, [null, null].with(i, from + sign * step), clickSteps);
    },
  };
}
