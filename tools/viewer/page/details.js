// What there is to say of one vehicle or one RSU at a moment.

import { element } from "dom.js";
import { describeReroute } from "guidance.js";
import { rsuLink, vehicleLink } from "links.js";
import { lentTasks, ownTasks, receivedTasks } from "timelines.js";
import * as units from "units.js";

const { NOBODY } = units;

const lines = (lists) => lists.map((nodes) => element("p", {}, ...nodes));

/** Each fact is a text or a list of nodes. An empty one is left out. */
function facts(known) {
  const rows = Object.entries(known).filter(([, value]) => value.length);
  return element(
    "dl",
    {},
    ...rows.flatMap(([name, value]) => [
      element("dt", {}, name),
      element("dd", {}, ...[value].flat()),
    ]),
  );
}

export function describeVehicle(moment, name) {
  const { piece, tick, scene } = moment;
  if (scene.parked.has(name)) return [facts({ State: "parked" }), ...lentTasks(moment, name, true)];
  const vehicle = piece.numberOf(name);
  const row = vehicle === NOBODY ? NOBODY : piece.trackRow(vehicle, tick);
  if (row === NOBODY) return [element("p", {}, "Not on the road at this time.")];
  const { tracks } = piece;
  const isOwn = (event) => event.vehicle === name;
  const job = ({ leased, rsu, cycles }) => [
    `${units.count(cycles / 1e9)} Gcycles `,
    ...(leased ? ["at ", rsuLink(scene, rsu)] : ["waiting"]),
  ];
  const reroute = (made) => describeReroute(scene, made);
  const [rsu, lessor] = [tracks.rsu[row], tracks.job_rsu[row]];
  const reach = `, ${units.rate(tracks.rate_bps[row])}${tracks.covered[row] ? "" : ", not covered"}`;
  return [
    facts({
      Speed: units.speed(tracks.speed_mps[row]),
      Link: rsu === NOBODY ? "no RSU in range" : [rsuLink(scene, rsu), reach],
      "Compute queue": units.milliseconds(tracks.local_wait_s[row]),
      "Uplink queue": units.milliseconds(tracks.uplink_wait_s[row]),
      Jobs: lines(piece.jobsAt(tick).filter(isOwn).map(job)),
      "Job upload": lessor === NOBODY ? "" : ["due at ", rsuLink(scene, lessor)],
      Rerouted: lines(piece.reroutesAt(tick).filter(isOwn).map(reroute)),
    }),
    ...ownTasks(moment, vehicle),
    ...lentTasks(moment, name, false),
  ];
}

export function describeRsu(moment, rsu) {
  const { piece, tick, scene } = moment;
  const site = scene.sites[rsu];
  const { tracks } = piece;
  const mean = (column) => piece.rsus[column][piece.rsuRow(rsu, tick)];
  const links = piece.vehicles
    .map((name, vehicle) => [name, piece.trackRow(vehicle, tick)])
    .filter(([, row]) => tracks.rsu[row] === rsu)
    .map(([name, row]) =>
      element(
        "span",
        { className: "chip" },
        vehicleLink(name),
        ` ${units.count(tracks.rate_bps[row] / 1e6)}`,
      ),
    );
  const leases = piece.jobsAt(tick).filter((job) => job.leased && job.rsu === rsu);
  return [
    facts({
      State: moment.isDown(rsu) ? "down" : "",
      Equipment: `${+(site.cpu_hz / 1e9).toFixed(3)} GHz, range ${units.count(site.radius_m)} m`,
      CPU: `${units.percent(mean("task_share"))} tasks, ${units.percent(mean("leased_share"))} leased`,
      "Active queues": units.decimal(mean("queues")),
      Vehicles: `${units.decimal(mean("vehicles"))} in range, ${units.decimal(mean("density"))} estimated`,
      Receiving: units.rate(mean("received_bps")),
      "Links, Mbit/s": links,
      Leases: lines(
        leases.map((job) => [
          vehicleLink(job.vehicle),
          ` until ${units.clockTime(job.until_tick)}`,
        ]),
      ),
    }),
    ...receivedTasks(moment, rsu),
  ];
}
