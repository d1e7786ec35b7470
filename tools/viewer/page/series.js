// A run's sums by second, kept as running totals so that any span costs one subtraction.

export class Series {
  #totals = {};

  constructor(columns) {
    this.seconds = columns.second?.length ?? 0;
    for (const [name, values] of Object.entries(columns)) {
      const totals = (this.#totals[name] = new Float64Array(values.length + 1));
      values.forEach((value, second) => (totals[second + 1] = totals[second] + value));
    }
  }

  /** A function from a column's name to its sum over the `span` of seconds before `end`. */
  sums(end, span = Infinity) {
    const last = Math.min(end, this.seconds);
    const first = Math.max(last - span, 0);
    return (name) => (last ? this.#totals[name][last] - this.#totals[name][first] : 0);
  }
}
