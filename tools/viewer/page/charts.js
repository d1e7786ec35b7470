// The measures over time, each with its value at the cursor.

import { byId, cleared, element, setText } from "dom.js";
import { stroke } from "marks.js";
import { IDLE, RUNS } from "palette.js";
import * as units from "units.js";

const { SECOND } = units;
const ended = (sum) => sum("completed") + sum("dropped");

const MEASURES = {
  completion: ["Completion", "of tasks", units.percent, (sum) => sum("completed") / ended(sum)],
  delay: ["Delay", "mean", units.milliseconds, (sum) => sum("delay_s") / sum("completed")],
  energy: ["Energy", "per task", units.joules, (sum) => sum("energy_j") / ended(sum)],
  density: ["Density", "per RSU", units.decimal, (sum) => sum("density") / sum("rsu_slots")],
  load: ["RSU load", "of CPU", units.percent, (sum) => sum("load") / sum("rsu_slots")],
};

export class Charts {
  #charts;
  #drawnFor = [];
  #axis = [element("span"), element("span"), element("span")];

  constructor(runs, clock, onChange) {
    Object.assign(this, { runs, clock });
    const resizes = new ResizeObserver(() => {
      this.#drawnFor = [];
      onChange();
    });
    this.#charts = Object.entries(MEASURES).map(([id, [title, meaning, format, measure]]) => {
      const outputs = runs.map((run) =>
        element("output", { ariaLive: "off", style: `--run: ${RUNS[run.number]}` }),
      );
      const canvas = element("canvas");
      const range = element("small");
      const plot = element("div", { className: "plot" }, canvas, element("i"), range);
      const name = element("span", {}, `${title} `, element("small", {}, meaning));
      byId("charts").append(
        element("div", { id, className: "chart" }, element("h2", {}, name, ...outputs), plot),
      );
      this.#listen(plot);
      resizes.observe(plot);
      return { outputs, canvas, range, format, measure };
    });
    byId("charts").append(element("small", { id: "axis" }, ...this.#axis));
  }

  /** Ticks across a chart. A live run's charts have room for all that is planned. */
  get #length() {
    return Math.max(
      1,
      ...this.runs.map((run) => (run.isLive ? run.scene.planned_ticks : run.ticks)),
    );
  }

  /** Seconds that each value is taken over. */
  get #span() {
    return 10 * Math.ceil(this.#length / SECOND / 1200);
  }

  /** Over the span before `second`. Tasks count once few enough of them are in flight. */
  #sums(run, second) {
    const [sum, hasRates] = [run.series.sums(second, this.#span), run.hasRatesAt(second)];
    return (name) => (name === "completed" && !hasRates ? NaN : sum(name));
  }

  draw() {
    const { runs, clock } = this;
    const sums = runs.map((run) => this.#sums(run, clock.secondsOf(run)));
    for (const { outputs, format, measure } of this.#charts) {
      outputs.forEach((output, i) => setText(output, format(measure(sums[i]))));
    }
    byId("charts").style.setProperty("--cursor", (clock.tick / this.#length).toFixed(3));
    const drawnFor = [this.#length, ...runs.map((run) => run.series)];
    if (drawnFor.every((part, i) => part === this.#drawnFor[i])) return;
    this.#drawnFor = drawnFor;
    this.#charts.forEach((chart) => this.#plot(chart));
    const labels = [
      "0:00",
      `each value is over the last ${this.#span} s`,
      units.clockTime(this.#length),
    ];
    this.#axis.forEach((node, i) => setText(node, labels[i]));
  }

  #listen(plot) {
    plot.onpointerdown = plot.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      plot.setPointerCapture(event.pointerId);
      const { left, width } = plot.getBoundingClientRect();
      this.clock.seek(Math.round((this.#length * (event.clientX - left)) / width));
    };
  }

  #plot({ canvas, range, format, measure }) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const stride = Math.ceil(this.#length / SECOND / Math.max(width, 1));
    const curves = this.runs.map((run) => {
      const [points, { seconds }] = [[], run.series];
      // The first seconds, in which the queues are still filling, would squash the rest.
      const first = seconds > this.#span ? this.#span / 2 : 1;
      for (let second = seconds; second >= first; second -= stride) {
        points.push([second * SECOND, measure(this.#sums(run, second))]);
      }
      return points.filter(([, value]) => Number.isFinite(value));
    });
    const context = cleared(canvas, width, height);
    const values = curves.flat().map(([, value]) => value);
    if (!values.length) return;
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const top = (value) => 1 + (height - 2) * (high > low ? (high - value) / (high - low) : 0.5);
    const ends = [...new Set([high, low])];
    stroke(
      context,
      ends.map((value) => [
        [0, top(value)],
        [width, top(value)],
      ]),
      IDLE,
      1,
    );
    range.replaceChildren(...ends.map((value) => element("span", {}, format(value))));
    curves.forEach((curve, i) => {
      const line = curve.map(([tick, value]) => [(width * tick) / this.#length, top(value)]);
      stroke(context, [line], RUNS[i], 1.6);
    });
  }
}
