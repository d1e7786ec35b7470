// The service map, and the reroutes that it leads to.

import { rsuLink } from "links.js";
import * as marks from "marks.js";
import * as colour from "palette.js";
import * as units from "units.js";

const SHOWN_M = 1200; // of a route, since a cruising vehicle's goes on for minutes
const [MOST_LABELS, LABEL_PX] = [12, [105, 28]]; // across and up
const REASONS = {
  service: "better service",
  outage: "avoids an outage",
  time: "quicker",
  load: "relieves an RSU",
  offers: "toward offers",
  lease: "for a lease",
};

/** The map that holds at `tick`, if the run has any. */
export const serviceAt = (piece, tick) => piece.service.findLast((map) => map.tick <= tick);

/** In metres. The worst streets lie on top. */
export function drawService(context, edges, { percent }, lineWidth) {
  const paths = colour.SERVICE.map(() => new Path2D());
  let street = 0;
  for (const points of edges.values()) {
    const path = paths[colour.serviceStep(percent[street++])];
    points.forEach((point, i) => path[i ? "lineTo" : "moveTo"](...point));
  }
  paths.forEach((path, step) =>
    Object.assign(context, { strokeStyle: colour.SERVICE[step], lineWidth }).stroke(path),
  );
}

/** Two routes, from the last edge before they part to the first after they meet for good. */
function whereTheyPart(a, b) {
  const shared = (one, other) => Math.max(one.findIndex((edge, i) => edge !== other[i]) - 1, 0);
  const [rest, otherRest] = [a, b].map((edges) => edges.slice(shared(a, b)));
  const tail = shared(rest.toReversed(), otherRest.toReversed());
  return [rest, otherRest].map((edges) => edges.slice(0, edges.length - tail));
}

function beginning(points) {
  let length_m = 0;
  return points.filter(([x, y], i) => {
    const isShown = length_m < SHOWN_M;
    if (i) length_m += Math.hypot(x - points[i - 1][0], y - points[i - 1][1]);
    return isShown;
  });
}

export function drawReroutes(context, { piece, tick, camera, edges, rsus }, chosen) {
  const [reroutes, labels, taken] = [piece.reroutesAt(tick), [], [...rsus]];
  const isFree = (at) =>
    taken.every((other) => LABEL_PX.some((px, axis) => Math.abs(at[axis] - other[axis]) > px));
  const line = (names) =>
    beginning(names.flatMap((name) => edges.get(name) ?? [])).map((at) => camera.toScreen(at));
  for (const { tick: made, vehicle, reason, old_edges, new_edges } of reroutes) {
    const alpha = Math.min(3 * (1 - (tick - made) / piece.reroute_ticks), 0.9);
    const [before, after] = whereTheyPart(old_edges, new_edges).map(line);
    context.globalAlpha = alpha;
    marks.oldRoute(context, [before]);
    marks.newRoute(context, [after]);
    const hasRoom = reroutes.length <= MOST_LABELS || vehicle === chosen?.vehicle;
    const middle = after.length >> 1;
    const at = reason && hasRoom && [...after.slice(middle), ...after.slice(0, middle)].find(isFree);
    if (!at) continue;
    taken.push(at);
    labels.push([alpha, reason, at]);
  }
  for (const [alpha, reason, at] of labels) {
    context.globalAlpha = alpha;
    marks.label(context, REASONS[reason], at);
  }
  context.globalAlpha = 1;
}

/** The nodes of a line about one reroute. */
export function describeReroute(scene, { tick, reason, rsu, detour_s, saved_misses, saved_s }) {
  const parts = [units.clockTime(tick), reason ? ` ${REASONS[reason]}` : ""];
  if (rsu != null) parts.push(reason ? ", via " : " via ", rsuLink(scene, rsu));
  const less = (saved, words) => {
    if (Math.abs(saved) >= 0.5)
      parts.push(`, ${units.count(Math.abs(saved))} ${words[+(saved < 0)]}`);
  };
  if (saved_s == null) return [...parts, `, +${units.count(detour_s)} s`];
  less(saved_misses, ["fewer misses", "more misses"]);
  less(saved_s, ["s sooner", "s later"]);
  return parts;
}
