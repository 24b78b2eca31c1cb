// The first two principal components of the sample: all the columns in one picture.

const VOCABULARY = 200;
const ITERATIONS = 30;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const words = (text) => text?.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

function standardised(read, rows) {
  const values = rows.map(read).filter(Number.isFinite);
  const mean = sum(values) / values.length;
  const spread = Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / values.length);
  return (row) => [((read(row) ?? mean) - mean) / spread || 0];
}

function commonWords(name, rows) {
  const uses = Map.groupBy(
    rows.flatMap((row) => words(row[name])),
    (word) => word,
  );
  const common = [...uses.values()].sort((a, b) => b.length - a.length).slice(0, VOCABULARY);
  return (row) => {
    const present = new Set(words(row[name]));
    return common.map(([word]) => (present.has(word) ? present.size ** -0.5 : 0));
  };
}

/** A function from a row to the numbers that stand for one of its columns. */
function encoder({ name, kind, values, size }, rows) {
  if (kind === "category")
    return (row) => values.map((value) => Number(value === String(row[name])));
  if (kind === "vector") return (row) => row[name] ?? Array(size).fill(0);
  if (kind === "text") return commonWords(name, rows);
  return standardised(
    (row) => row[name] && (kind === "date" ? Date.parse(row[name]) : Number(row[name])),
    rows,
  );
}

/** By power iteration: the direction of most variance that is at right angles to `earlier`. */
function component(matrix, earlier) {
  let direction = matrix[0].map((_, i) => Math.sin(i + 1 + (earlier ? 2 * i : 0)));
  for (let round = 0; round < ITERATIONS; round++) {
    const next = new Float64Array(direction.length);
    for (const row of matrix) {
      const score = dot(row, direction);
      for (let i = 0; i < next.length; i++) next[i] += score * row[i];
    }
    const overlap = earlier ? dot(next, earlier) : 0;
    if (overlap) next.forEach((_, i) => (next[i] -= overlap * earlier[i]));
    const length = Math.sqrt(dot(next, next)) || 1;
    direction = next.map((value) => value / length);
  }
  return direction;
}

/** Two axes that can be read but not written. */
export function projection(features, rows) {
  const encoders = features.map((column) => encoder(column, rows));
  const encode = (row) => Float64Array.from(encoders.flatMap((one) => one(row)));
  const encoded = rows.map(encode);
  const mean = encoded[0].map((_, i) => sum(encoded.map((row) => row[i])) / rows.length);
  const centre = (row) => row.map((value, i) => value - mean[i]);
  const matrix = encoded.map(centre);
  const known = new Map(rows.map((row, i) => [row, matrix[i]]));
  const first = component(matrix);
  return [first, component(matrix, first)].map((direction, i) => ({
    label: `Principal component ${i + 1}`,
    layout: { showticklabels: false },
    read: (row) => dot(known.get(row) ?? centre(encode(row)), direction),
  }));
}
