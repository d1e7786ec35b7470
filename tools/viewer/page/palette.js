// Blue against orange, and ramps that run from light to dark, suit colour-blind readers.
// Whatever shares the map also differs in shape.

import { clamp } from "units.js";

export const INK = "#1c2733";
export const SOFT = "#5c6773";
export const BUILDING = "#e6e1d7";
export const WALL = "#d8d2c6";
export const KERB = "#c3bfb6";
export const STREET = "#ffffff";
export const COVERED = "#c2e2f5";
export const COVERED_BY_CHOSEN = "#56b4e9";
export const LOAD = "#0b5c99";
export const IDLE = "#dde3e9";
export const LEASE = "#e69f00";
export const DROP = "#d13c00";
export const REROUTE = "#b04a9b";
export const RUNS = ["#0b5c99", "#c46a00"];
export const LENDER = "#8c510a";
export const PARKED = "#b08d5b";
export const BACKHAUL = INK;
/** A place is dark, and the radio that leads there is a lighter shade of it. */
export const STAGES = {
  local: "#8793a0",
  uplink: "#56b4e9",
  backhaul: BACKHAUL,
  rsu: LOAD,
  downlink: "#1fae8b",
  macro: "#c5a3e8",
  cloud: "#6a3d9a",
  sidelink: "#e3b665",
  vehicle: LENDER,
};

/** Steps of viridis, for rates that double from the first. */
export const RATES = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151"];
export const RATE_STEPS_BPS = [20e6, 40e6, 80e6, 160e6];
export const rateStep = (bps) => RATE_STEPS_BPS.filter((step) => bps >= step).length;

export const HEAT = ["#fee8a0", "#fdc062", "#f98e3c", "#e8532b", "#bd1a2a", "#70002b"];
/** On a scale of square roots, since a few places hold most of the misses. */
export const heat = (share) =>
  HEAT[clamp(Math.floor(Math.sqrt(share) * HEAT.length), 0, HEAT.length - 1)];

/** For the percent of tasks that would miss on a street. */
export const SERVICE = ["#c2e2f5", "#fdf0b8", "#fdd08a", "#f9a477", "#ea6a58"];
export const SERVICE_STEPS = [10, 20, 30, 45];
export const serviceStep = (percent) => SERVICE_STEPS.filter((step) => percent >= step).length;
