// A stretch of a run, and what it says of any moment in it. Its tables are objects of columns.

import { Steps } from "steps.js";
import { NOBODY, SECOND } from "units.js";

const FASTEST_MPS = 100; // a vehicle that covers more ground than this was teleported
const ROUNDING = 1e-4; // of a sample, whose time need not be a whole tick

export class Piece {
  #rows; // [sample, vehicle] the row in the tracks, or NOBODY
  #numbers; // of the vehicles, by name
  #steps;

  /** `recorded` is how many ticks the run had when this was read. */
  constructor(tables, scene, recorded) {
    Object.assign(this, tables, { recorded, every: scene.track_ticks, sites: scene.sites.length });
    this.lastSlotTick = recorded - scene.slot_ticks;
    const { sample, vehicle } = this.tracks;
    this.#rows = new Int32Array(this.samples * this.vehicles.length).fill(NOBODY);
    for (let row = 0; row < sample.length; row++) {
      this.#rows[(sample[row] - this.first_sample) * this.vehicles.length + vehicle[row]] = row;
    }
    this.isDrop = this.statuses.map((status) => status.startsWith("dropped"));
    this.isEnd = this.statuses.map((status, i) => this.isDrop[i] || status === "completed");
    this.#numbers = new Map(this.vehicles.map((name, number) => [name, number]));
    this.#steps = new Steps(this, scene);
  }

  /** Of a vehicle's name, or NOBODY. */
  numberOf(name) {
    return this.#numbers.get(name) ?? NOBODY;
  }

  stepsOf(row) {
    return this.#steps.of(row);
  }

  /** The vehicle's last row in the tracks at `tick`, or NOBODY. */
  trackRow(vehicle, tick) {
    const sample = Math.floor(Math.min(tick, this.lastSlotTick) / this.every + ROUNDING);
    return this.#rows[(sample - this.first_sample) * this.vehicles.length + vehicle] ?? NOBODY;
  }

  /** [x, y] in metres, on a straight line between two samples, or null if it is not there. */
  place(vehicle, tick) {
    const row = this.trackRow(vehicle, tick);
    if (row === NOBODY) return null;
    const { x, y } = this.tracks;
    const next = this.trackRow(vehicle, tick + this.every);
    const [dx, dy] = next === NOBODY ? [0, 0] : [x[next] - x[row], y[next] - y[row]];
    const drove = Math.hypot(dx, dy) <= (FASTEST_MPS * this.every) / SECOND;
    const share = drove ? tick / this.every - this.tracks.sample[row] : 0;
    return [x[row] + share * dx, y[row] + share * dy];
  }

  /** The row of an RSU's means over the second that holds `tick`. */
  rsuRow(rsu, tick) {
    const last = this.rsus.rsu.length / this.sites - 1;
    const second = Math.min(Math.floor(tick / SECOND) - this.first_second, last);
    return second * this.sites + rsu;
  }

  /** The rows of the tasks that arrived in the `span` of ticks up to `tick`, newest first. */
  *recentTasks(tick, span = this.recent_ticks) {
    const arrivals = this.tasks.tick;
    let [low, high] = [0, arrivals.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = arrivals[middle] <= tick ? [middle + 1, high] : [low, middle];
    }
    for (let row = low - 1; row >= 0 && arrivals[row] > tick - span; row--) yield row;
  }

  /** The moment, in ticks, at which a task ended. */
  endOf(row) {
    const { tick, status, delay_s } = this.tasks;
    return this.isEnd[status[row]] ? tick[row] + delay_s[row] * SECOND : Infinity;
  }

  /** The jobs that wait for a lease at `tick`, or hold one. */
  jobsAt(tick) {
    return this.jobs
      .filter((job) => job.tick <= tick && tick < job.until_tick)
      .map((job) => ({ ...job, leased: job.matched_tick != null && job.matched_tick <= tick }));
  }

  reroutesAt(tick) {
    return this.reroutes.filter(
      (made) => made.tick <= tick && tick < made.tick + this.reroute_ticks,
    );
  }
}
