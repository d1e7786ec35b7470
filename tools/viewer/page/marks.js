// The symbols of the map and of its legend. Positions are [left, top] in pixels.

import * as colour from "palette.js";
import { stamp } from "stamps.js";

const TURN = 2 * Math.PI;
const ORIGIN = [0, 0];
const FONT = `600 11px ${getComputedStyle(document.body).fontFamily}`;

export function stroke(context, lines, strokeStyle, lineWidth, dashes = []) {
  context.setLineDash(dashes);
  Object.assign(context, { strokeStyle, lineWidth });
  // One by one, which is several times faster than a path whose lines cross.
  for (const line of lines) {
    context.beginPath();
    for (const point of line) context.lineTo(point[0], point[1]);
    context.stroke();
  }
  context.setLineDash([]);
}

function arc(context, [left, top], radius, from = 0, to = 1) {
  context.beginPath();
  context.arc(left, top, radius, (from - 0.25) * TURN, (to - 0.25) * TURN);
}

function disc(context, at, radius, fillStyle) {
  arc(context, at, radius);
  context.fillStyle = fillStyle;
  context.fill();
}

export function ring(context, at, radius, strokeStyle, lineWidth, from = 0, to = 1) {
  arc(context, at, radius, from, to);
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

/** Hollow where it is not covered. */
export function vehicle(context, at, radius, covered) {
  const reach = Math.ceil(radius + 2);
  stamp(context, at, `vehicle ${radius} ${covered}`, [reach, reach], (own) => {
    disc(own, ORIGIN, radius + (covered ? 0.8 : 1), covered ? "#fff" : colour.INK);
    disc(own, ORIGIN, covered ? radius : radius - 0.6, covered ? colour.INK : "#fff");
  });
}

export function parked(context, at, half) {
  const reach = Math.ceil(half + 2);
  const square = (own, side, fillStyle) =>
    Object.assign(own, { fillStyle }).fillRect(-side, -side, 2 * side, 2 * side);
  stamp(context, at, `parked ${half}`, [reach, reach], (own) => {
    square(own, half + 0.8, "#fff");
    square(own, half, colour.PARKED);
  });
}

export const sidelink = (context, from, to, width) =>
  stroke(context, [[from, to]], colour.LENDER, width + 0.4, [3, 4]);
export const wire = (context, from, to) =>
  stroke(context, [[from, to]], `${colour.BACKHAUL}90`, 1, [9, 4]);

function cross(context, [left, top], half, style, width) {
  const arms = [half, -half].map((up) => [
    [left - half, top - up],
    [left + half, top + up],
  ]);
  stroke(context, arms, style, width);
}

/** A dial of the shares of its CPU that tasks use and that are leased. */
export function rsu(context, at, radius, { tasks, leased, down }) {
  const [dial, width] = [0.74 * radius, 0.38 * radius];
  disc(context, at, radius + 1, down ? colour.DROP : colour.SOFT);
  disc(context, at, radius, down ? colour.DROP : "#fff");
  if (down) return cross(context, at, 0.42 * radius, "#fff", 0.22 * radius);
  context.lineCap = "butt";
  ring(context, at, dial, colour.IDLE, width);
  ring(context, at, dial, colour.LEASE, width, 0, leased);
  ring(context, at, dial, colour.LOAD, width, leased, leased + tasks);
  context.lineCap = "round";
}

/** Bowed, so that it does not hide the uplink between the same two. */
export function lease(context, [left, top], [toLeft, toTop]) {
  const [across, down] = [toLeft - left, toTop - top];
  context.beginPath();
  context.moveTo(left, top);
  context.quadraticCurveTo(
    left + across / 2 + down / 4,
    top + down / 2 - across / 4,
    toLeft,
    toTop,
  );
  context.setLineDash([0.1, 5]);
  Object.assign(context, { strokeStyle: colour.LEASE, lineWidth: 2.8 }).stroke();
  context.setLineDash([]);
}

export function drop(context, at, half) {
  const reach = Math.ceil(1.3 * half + 1);
  stamp(context, at, `drop ${half}`, [reach, reach], (own) => {
    cross(own, ORIGIN, half, "#fff", 0.85 * half);
    cross(own, ORIGIN, half, colour.DROP, 0.55 * half);
  });
}

export function closed(context, lines) {
  stroke(context, lines, colour.INK, 6);
  context.lineCap = "butt";
  stroke(context, lines, "#fff", 3.5, [4, 4]);
  context.lineCap = "round";
}

export function surge(context, at, radius) {
  disc(context, at, radius, `${colour.DROP}14`);
  context.setLineDash([6, 5]);
  ring(context, at, radius, colour.DROP, 1.2);
  context.setLineDash([]);
}

export const newRoute = (context, lines) => stroke(context, lines, colour.REROUTE, 3.2);
export const oldRoute = (context, lines) => stroke(context, lines, colour.REROUTE, 2.2, [4, 6]);

export function label(context, text, [left, top]) {
  const shown = text.length > 28 ? `${text.slice(0, 27)}…` : text;
  const at = [Math.round(left), Math.round(top) + 6];
  stamp(context, at, `label ${shown}`, [6 * shown.length + 3, 9], (own) => {
    Object.assign(own, { font: FONT, textAlign: "center", textBaseline: "middle", lineWidth: 3.5 });
    Object.assign(own, { strokeStyle: "#ffffffe0", fillStyle: colour.INK });
    own.strokeText(shown, 0, 0);
    own.fillText(shown, 0, 0);
  });
}
