// All that moves, drawn for one moment of a run.

import { drawReroutes } from "guidance.js";
import * as marks from "marks.js";
import * as colour from "palette.js";
import { NOBODY, SECOND, clamp } from "units.js";

const LINK_TICKS = 1.2 * SECOND; // a link stays after its task, most of which are sent in a blink
const DROP_TICKS = 3 * SECOND;
const TAIL_TICKS = [0, 10, 20];
const LABEL_ROOM_PX2 = 130 ** 2; // of the map for each RSU in view, or none is named

/** Whether a step takes what an RSU has just received to another RSU. */
const isPassedOn = (before, step) =>
  before?.stage === "uplink" && before.end_s === step.ready_s && step.rsu !== NOBODY;

export class Moment {
  constructor({ piece, tick, scene, camera, edges }) {
    Object.assign(this, { piece, tick, scene, camera, edges });
    this.vehicles = piece.vehicles.map((_, vehicle) => this.#at(vehicle, tick));
    this.rsus = scene.sites.map(({ x, y }) => camera.toScreen([x, y]));
    const crowding = (150 / Math.max(piece.vehicles.length, 150)) ** 0.3;
    this.vehicle_px = Math.round(4 * clamp(4.6 * camera.scale ** 0.35 * crowding, 2, 7)) / 4;
    this.rsu_px = clamp(15 * camera.scale ** 0.3, 7, 17);
  }

  /** What is drawn nearest to a pixel, as {vehicle: name} or {rsu: number}, or null. */
  pick([left, top]) {
    let [best, nearest_px] = [null, 18];
    const weigh = (at, found) => {
      const apart_px = at ? Math.hypot(at[0] - left, at[1] - top) : Infinity;
      if (apart_px < nearest_px) [best, nearest_px] = [found, apart_px];
    };
    this.rsus.forEach((at, rsu) => weigh(at, { rsu }));
    if (best && nearest_px < this.rsu_px) return best; // it lies on top
    this.vehicles.forEach((at, vehicle) => weigh(at, { vehicle: this.piece.vehicles[vehicle] }));
    for (const vehicle of this.scene.parked.keys()) weigh(this.locate({ vehicle }), { vehicle });
    return best;
  }

  /** Where what `pick` found is drawn, if it is. */
  locate({ vehicle, rsu }) {
    if (vehicle == null) return this.rsus[rsu];
    const parked = this.scene.parked.get(vehicle);
    return parked ? this.camera.toScreen(parked) : this.vehicles[this.piece.numberOf(vehicle)];
  }

  /** For most of this second. */
  isDown(rsu) {
    return this.piece.rsus.down[this.piece.rsuRow(rsu, this.tick)] >= 0.5;
  }

  draw(context, layers, chosen) {
    if (layers.events) this.#drawEvents(context);
    if (layers.reroutes) drawReroutes(context, this, chosen);
    this.#drawLinks(context, layers);
    if (layers.parked) this.#drawParked(context);
    if (layers.leases) this.#drawLeases(context);
    if (layers.drops) this.#drawDrops(context);
    if (layers.vehicles) this.#drawVehicles(context);
    if (layers.rsus) this.#drawRsus(context);
    if (chosen) this.#drawChosen(context, chosen);
  }

  #at(vehicle, tick) {
    const place = this.piece.place(vehicle, tick);
    return place && this.camera.toScreen(place);
  }

  #route(edges) {
    return edges
      .flatMap((name) => this.edges.get(name) ?? [])
      .map((at) => this.camera.toScreen(at));
  }

  #drawEvents(context) {
    const { camera, tick } = this;
    const holds = ({ start_s, end_s }) => start_s * SECOND <= tick && tick < end_s * SECOND;
    for (const { x, y, radius_m, factor } of this.scene.surges.filter(holds)) {
      const [left, top] = radius_m
        ? camera.toScreen([x, y])
        : [camera.width / 2, camera.height - 25];
      if (radius_m) marks.surge(context, [left, top], radius_m * camera.scale);
      const text = `tasks × ${factor}${radius_m ? "" : " everywhere"}`;
      marks.label(context, text, [left, top - radius_m * camera.scale - 15]);
    }
    for (const { edges } of this.scene.closures.filter(holds)) {
      marks.closed(
        context,
        edges.map((edge) => this.#route([edge])),
      );
    }
  }

  /** The latest transfer between each two ends. Results on the downlink are left out. */
  #drawLinks(context, layers) {
    const { piece } = this;
    const drawn = new Set();
    const isNew = (...ends) => drawn.size < drawn.add(ends.join("\n")).size;
    const width = clamp(this.vehicle_px / 2.2, 1, 2.4);
    for (const row of piece.recentTasks(this.tick, LINK_TICKS)) {
      const [vehicle, age] = [piece.tasks.vehicle[row], this.tick - piece.tasks.tick[row]];
      const at = this.vehicles[vehicle];
      if (!at) continue;
      context.globalAlpha = Math.min(2.5 * (1 - age / LINK_TICKS), 0.9);
      let before = null;
      for (const step of piece.stepsOf(row)) {
        const { stage, rsu, lender } = step;
        if (step.ready_s * SECOND > age + 1e-3 || step.end_s === Infinity) continue;
        if (stage === "uplink" && layers.uplinks && isNew(stage, vehicle, rsu)) {
          // At the rate that it got, wait included.
          const bps = step.done ? step.amount / (step.end_s - step.ready_s) : 0;
          marks.stroke(context, [[at, this.rsus[rsu]]], colour.RATES[colour.rateStep(bps)], width);
        } else if (stage === "sidelink" && layers.sidelinks && isNew(stage, vehicle, lender)) {
          const other = this.locate({ vehicle: lender });
          if (other) marks.sidelink(context, at, other, width);
        } else if (stage === "backhaul" && layers.backhaul && isPassedOn(before, step)) {
          const ends = [Math.min(before.rsu, rsu), Math.max(before.rsu, rsu)];
          if (isNew(stage, ...ends)) marks.wire(context, this.rsus[before.rsu], this.rsus[rsu]);
        }
        before = step;
      }
    }
    context.globalAlpha = 1;
  }

  #drawParked(context) {
    for (const place of this.scene.parked.values()) {
      const at = this.camera.toScreen(place);
      if (this.#isInView(at)) marks.parked(context, at, 0.7 * this.vehicle_px);
    }
  }

  #isInView([left, top]) {
    const { width, height } = this.camera;
    return left > -50 && top > -50 && left < width + 50 && top < height + 50;
  }

  #drawLeases(context) {
    const { piece } = this;
    const leases = piece.jobsAt(this.tick).filter((job) => job.leased);
    const lessors = new Map(leases.map((job) => [piece.numberOf(job.vehicle), job.rsu]));
    this.vehicles.forEach((at, vehicle) => {
      // A live run has yet to record its open jobs, but its tracks show those still uploading.
      const uploading = piece.tracks.job_rsu[piece.trackRow(vehicle, this.tick)];
      const rsu = uploading >= 0 ? uploading : lessors.get(vehicle);
      if (!at || rsu == null) return;
      marks.lease(context, at, this.rsus[rsu]);
      marks.ring(context, at, this.vehicle_px + 2.8, colour.LEASE, 2);
    });
  }

  /** Beside where the vehicle was, at most one a second for each, and none on top of another. */
  #drawDrops(context) {
    const { piece } = this;
    const [drawn, taken] = [new Set(), new Set()];
    const isFree = ([left, top]) => {
      const spot =
        Math.round(left / this.vehicle_px / 2) * 2 ** 20 + Math.round(top / this.vehicle_px / 2);
      return taken.size < taken.add(spot).size;
    };
    for (const row of piece.recentTasks(this.tick)) {
      if (!piece.isDrop[piece.tasks.status[row]]) continue;
      const [vehicle, end] = [piece.tasks.vehicle[row], piece.endOf(row)];
      const age = (this.tick - end) / DROP_TICKS;
      const key = Math.floor(end / SECOND) * piece.vehicles.length + vehicle;
      if (age < 0 || age >= 1 || drawn.has(key)) continue;
      drawn.add(key);
      const at = this.#at(vehicle, end);
      if (!at || !isFree(at)) continue;
      context.globalAlpha = 1 - age ** 2;
      const aside = 1.6 * this.vehicle_px;
      marks.drop(context, [at[0] + aside, at[1] - aside], 0.9 * this.vehicle_px);
    }
    context.globalAlpha = 1;
  }

  #drawVehicles(context) {
    const { piece } = this;
    this.vehicles.forEach((at, vehicle) => {
      if (!at) return;
      const tail = TAIL_TICKS.map((ago) => this.#at(vehicle, this.tick - ago)).filter(Boolean);
      const length_px = Math.hypot(at[0] - tail.at(-1)[0], at[1] - tail.at(-1)[1]);
      if (length_px > this.vehicle_px && length_px < 120 * this.camera.scale) {
        marks.stroke(context, [tail], `${colour.INK}38`, this.vehicle_px);
      }
      const covered = piece.tracks.covered[piece.trackRow(vehicle, this.tick)];
      marks.vehicle(context, at, this.vehicle_px, covered);
    });
  }

  #drawRsus(context) {
    const { task_share, leased_share } = this.piece.rsus;
    const { width, height } = this.camera;
    const isInView = (at) => this.#isInView(at);
    const named = this.rsus.filter(isInView).length <= (width * height) / LABEL_ROOM_PX2;
    this.rsus.forEach((at, rsu) => {
      if (!isInView(at)) return;
      const row = this.piece.rsuRow(rsu, this.tick);
      const load = { tasks: task_share[row], leased: leased_share[row], down: this.isDown(rsu) };
      marks.rsu(context, at, this.rsu_px, load);
      if (named) marks.label(context, this.scene.sites[rsu].name, [at[0], at[1] + this.rsu_px + 4]);
    });
  }

  #drawChosen(context, chosen) {
    const at = this.locate(chosen);
    if (!at) return;
    const isRsu = chosen.vehicle == null;
    const radius = (isRsu ? this.rsu_px : this.vehicle_px + 3) + 4;
    marks.ring(context, at, radius, "#fff", 5);
    marks.ring(context, at, radius, colour.INK, 2);
    if (isRsu) {
      const range_px = this.scene.sites[chosen.rsu].radius_m * this.camera.scale;
      marks.ring(context, at, range_px, colour.LOAD, 1);
    } else {
      marks.label(context, chosen.vehicle, [at[0], at[1] + radius + 4]);
    }
  }
}
