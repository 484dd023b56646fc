const SWEEPS = 400;

/**
 * Non-negative least squares on relative error, with each cost pulled towards its prior, by coordinate descent.
 * A row is `{ counts, tokens, noise }`, where `noise` is the relative error expected of that text.
 */
export function solve(rows, priors) {
  const costs = priors.map(([cost]) => cost);
  const columns = priors.map((_, feature) =>
    Float64Array.from(rows, ({ counts, tokens, noise }) => counts[feature] / (tokens * noise)),
  );
  const residuals = Float64Array.from(rows, ({ counts, tokens, noise }) => (1 - dot(counts, costs) / tokens) / noise);
  const norms = columns.map((column) => dot(column, column));

  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const [feature, column] of columns.entries()) {
      const [prior, spread] = priors[feature];
      const pull = 1 / (spread * spread);
      const wanted = (dot(column, residuals) + pull * (prior - costs[feature])) / (norms[feature] + pull);
      const step = Math.max(wanted, -costs[feature]);
      if (step === 0) continue;
      costs[feature] += step;
      for (let row = 0; row < column.length; row++) residuals[row] -= step * column[row];
    }
  }
  return costs;
}

export function dot(left, right) {
  let sum = 0;
  for (let index = 0; index < left.length; index++) sum += left[index] * right[index];
  return sum;
}
