// A stretch of a run, and what it says of any moment in it. Its tables are objects of columns.

import { NOBODY, SECOND } from "units.js";

const FASTEST_MPS = 100; // a vehicle that covers more ground than this was teleported

export class Piece {
  #rows; // [sample, vehicle] the row in the tracks, or NOBODY

  /** `recorded` is how many slots the run had when this was read. */
  constructor(tables, scene, recorded) {
    Object.assign(this, tables, { recorded, every: scene.track_slots, sites: scene.sites.length });
    const { slot, vehicle } = this.tracks;
    this.#rows = new Int32Array(this.samples * this.vehicles.length).fill(NOBODY);
    for (let row = 0; row < slot.length; row++) {
      const sample = slot[row] / this.every - this.first_sample;
      this.#rows[sample * this.vehicles.length + vehicle[row]] = row;
    }
    this.isDrop = this.statuses.map((status) => status.startsWith("dropped"));
    this.isEnd = this.statuses.map((status, i) => this.isDrop[i] || status === "completed");
  }

  /** The vehicle's last row in the tracks at `slot`, or NOBODY. */
  trackRow(vehicle, slot) {
    const sample = Math.floor(Math.min(slot, this.recorded - 1) / this.every) - this.first_sample;
    return this.#rows[sample * this.vehicles.length + vehicle] ?? NOBODY;
  }

  /** [x, y] in metres, on a straight line between two samples, or null if it is not there. */
  place(vehicle, slot) {
    const row = this.trackRow(vehicle, slot);
    if (row === NOBODY) return null;
    const { x, y } = this.tracks;
    const next = this.trackRow(vehicle, slot + this.every);
    const [dx, dy] = next === NOBODY ? [0, 0] : [x[next] - x[row], y[next] - y[row]];
    const drove = Math.hypot(dx, dy) <= (FASTEST_MPS * this.every) / SECOND;
    const share = drove ? (slot - this.tracks.slot[row]) / this.every : 0;
    return [x[row] + share * dx, y[row] + share * dy];
  }

  /** The row of an RSU's means over the second that holds `slot`. */
  rsuRow(rsu, slot) {
    const last = this.rsus.rsu.length / this.sites - 1;
    const second = Math.min(Math.floor((slot - this.first) / SECOND), last);
    return second * this.sites + rsu;
  }

  /** The rows of the tasks that arrived in the `span` of slots up to `slot`, newest first. */
  *recentTasks(slot, span = this.recent_slots) {
    const arrivals = this.tasks.slot;
    let [low, high] = [0, arrivals.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = arrivals[middle] <= slot ? [middle + 1, high] : [low, middle];
    }
    for (let row = low - 1; row >= 0 && arrivals[row] > slot - span; row--) yield row;
  }

  /** The moment, in slots, at which a task ended. */
  endOf(row) {
    const { slot, status, delay_s } = this.tasks;
    return this.isEnd[status[row]] ? slot[row] + delay_s[row] * SECOND : Infinity;
  }

  /** The jobs that wait for a lease at `slot`, or hold one. */
  jobsAt(slot) {
    return this.jobs
      .filter((job) => job.slot <= slot && slot < job.until_slot)
      .map((job) => ({ ...job, leased: job.matched_slot != null && job.matched_slot <= slot }));
  }

  reroutesAt(slot) {
    return this.reroutes.filter(
      (made) => made.slot <= slot && slot < made.slot + this.reroute_slots,
    );
  }
}
