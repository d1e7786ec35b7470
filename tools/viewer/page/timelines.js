// Recent tasks, each with its steps on bars that run from its arrival to its deadline.

import { element } from "dom.js";
import { rsuLink, vehicleLink } from "links.js";
import { STAGES } from "palette.js";
import { NOBODY, SECOND, exactTime, joules, megabits, milliseconds, words } from "units.js";

const [MOST_TASKS, MOST_DROPS, MOST_OF_A_CLASS] = [12, 12, 2];
const INSTANT_S = 1e-6;

/** A status that is not here is shown by its name. */
const CAUSES = {
  dropped_local_queue: "the vehicle’s own CPU had not finished it",
  dropped_uplink: "the upload had not finished",
  dropped_rsu_queue: "the RSU had not finished it",
  dropped_coverage: "no RSU had a usable link to the vehicle",
  dropped_rsu_down: "its RSU was down",
  dropped_vehicle_left: "the vehicle left the map",
  dropped_downlink: "the result had not come back",
  dropped_backhaul: "it had not crossed the backhaul",
  dropped_cloud: "the cloud had not finished it",
  dropped_macro_cell: "it had not crossed the macro cell",
  dropped_sidelink: "it had not crossed the sidelink",
  dropped_link_broken: "the link to its lender broke",
  dropped_lender_queue: "the lender had not finished it",
  dropped_lender_left: "the lender left the map",
};

export function ownTasks(moment, vehicle) {
  const isOwn = (row) => moment.piece.tasks.vehicle[row] === vehicle;
  return listed(moment, "Recent tasks", recent(moment, isOwn), whereTo, true);
}

/** Those that it computed, or passed on. */
export function receivedTasks(moment, rsu) {
  const { piece } = moment;
  const isHere = (row) =>
    piece.tasks.rsu[row] === rsu || (piece.steps && piece.stepsOf(row).some((s) => s.rsu === rsu));
  return listed(moment, "Recent tasks", recent(moment, isHere), whereFrom, true);
}

/** Unless this list stands `alone`, it has no key, and is left out while it is empty. */
export function lentTasks(moment, lender, alone) {
  const { piece } = moment;
  const isLent = (row) => piece.stepsOf(row).some((step) => step.lender === lender);
  const rows = piece.lenders.includes(lender) ? recent(moment, isLent) : [];
  return rows.length || alone ? listed(moment, "Tasks of others", rows, whereFrom, alone) : [];
}

const recent = ({ piece, tick }, isWanted) => [...piece.recentTasks(tick)].filter(isWanted);
const whereFrom = ({ piece }, row) => [
  "from ",
  vehicleLink(piece.vehicles[piece.tasks.vehicle[row]]),
];

function whereTo({ piece, scene }, row) {
  const { rsu, place, fraction } = piece.tasks;
  const lanes = lanesOf(piece.stepsOf(row));
  if (lanes.length > 1) return [fraction[row] ? "" : "locally"]; // each lane names its place
  const where = place ? scene.places[place[row]] : rsu[row] === NOBODY ? "local" : "rsu";
  if (where === "local") return ["locally"];
  return ["to ", placeName(scene, { place: where, rsu: rsu[row], lender: lanes[0]?.[0].lender })];
}

function placeName(scene, { place, rsu, lender }) {
  if (place === "rsu") return rsu === NOBODY ? "an RSU" : rsuLink(scene, rsu);
  if (place === "vehicle") return lender == null ? "a lender" : vehicleLink(lender);
  return place === "cloud" ? "the cloud" : "the vehicle";
}

function listed(moment, title, rows, route, withKey) {
  const { piece, tick, scene } = moment;
  const list = (heading, some) =>
    some.length
      ? [heading && element("h3", {}, heading), element("ul", {}, ...some.map(item))]
      : [];
  const item = (row) => task(moment, row, route(moment, row));
  // A task has left the first list long before its deadline where there are many.
  const [latest, earlier] = [rows.slice(0, MOST_TASKS), rows.slice(MOST_TASKS)];
  const classOf = (row) => piece.tasks.task_class?.[row];
  const shown = new Set(latest.map(classOf));
  const isRarer = (row) => !shown.has(classOf(row));
  const rarer = Map.groupBy(earlier.filter(isRarer), classOf);
  const others = [...rarer.values()].flatMap((own) => own.slice(0, MOST_OF_A_CLASS));
  const isDropped = (row) => piece.isDrop[piece.tasks.status[row]] && piece.endOf(row) <= tick;
  const drops = earlier.filter((row) => isDropped(row) && !others.includes(row));
  const deadline = piece.tasks.deadline_s ? "the task’s" : `the ${scene.deadline_s} s`;
  return [
    element("h3", {}, `${title} `, element("small", {}, `a full bar is ${deadline} deadline`)),
    withKey && key(moment),
    !rows.length && element("p", {}, "None in the last few seconds."),
    ...list("", latest),
    ...list("Of other classes before those", others),
    ...list("Dropped before those", drops.slice(0, MOST_DROPS)),
  ].filter(Boolean);
}

function key({ piece, scene }) {
  const entry = (style, name) => element("span", {}, element("i", { style }), name);
  return element(
    "small",
    { className: "stages" },
    ...scene.possible_stages.map((it) => entry(`background: ${STAGES[it]}`, scene.stages[it])),
    piece.steps ? entry(`background: ${STAGES.local}; height: 2px`, "waiting") : null,
  );
}

/** The steps of each subtask, or of each part of a split task. */
function lanesOf(steps) {
  return [...Map.groupBy(steps, ({ subtask, place }) => `${subtask} ${place}`).values()];
}

/** Steps that overlap, as those that bring a subtask its data may, each get a bar of their own. */
function barsOf(steps) {
  const bars = [];
  for (const step of steps.toSorted((a, b) => a.ready_s - b.ready_s)) {
    const free = bars.find((bar) => bar.at(-1).end_s <= step.ready_s + INSTANT_S);
    if (free) free.push(step);
    else bars.push([step]);
  }
  return bars;
}

function bar(scene, steps, age_s, deadline_s) {
  const span = (className, { stage }, from_s, to_s, what) => {
    const span_s = Math.min(to_s, age_s) - from_s;
    if (!(span_s > INSTANT_S)) return null;
    const [left, width] = [from_s, span_s].map((seconds) => (100 * seconds) / deadline_s);
    const style = `left: ${left}%; width: ${width}%; background: ${STAGES[stage]}`;
    return element("i", { className, style, title: `${what}: ${milliseconds(span_s)}` });
  };
  const spans = steps.flatMap((step) => [
    span("waiting", step, step.ready_s, step.start_s, `${scene.stages[step.stage]}, waiting`),
    span("served", step, step.start_s, step.end_s, scene.stages[step.stage]),
  ]);
  return element("div", { className: "timeline" }, ...spans);
}

function timelines({ piece, scene }, row, age_s) {
  const { tasks } = piece;
  const deadline_s = tasks.deadline_s?.[row] ?? scene.deadline_s;
  const { subtasks } = scene.classes[tasks.task_class?.[row] ?? 0];
  const lanes = lanesOf(piece.stepsOf(row));
  const bars = (steps) => barsOf(steps).map((own) => bar(scene, own, age_s, deadline_s));
  if (!lanes.length) return [bar(scene, [], age_s, deadline_s)];
  if (lanes.length === 1 && !subtasks.length) return bars(lanes[0]);
  const cells = lanes.flatMap((steps) => {
    const [{ subtask, place }] = steps;
    const computing = steps.find(({ stage }) => stage === place) ?? { place, rsu: NOBODY };
    const share = place === "local" ? 1 - tasks.fraction[row] : tasks.fraction[row];
    const part = subtasks[subtask] ?? `${Math.round(100 * share)}%`;
    return [
      element("small", { title: part }, `${part} in `, placeName(scene, computing)),
      element("div", {}, ...bars(steps)),
    ];
  });
  return [element("div", { className: "lanes" }, ...cells)];
}

function task(moment, row, route) {
  const { piece, tick, scene } = moment;
  const { tasks } = piece;
  const hasEnded = piece.endOf(row) <= tick + 1e-3;
  const age_s = hasEnded ? tasks.delay_s[row] : (tick - tasks.tick[row]) / SECOND;
  const status = piece.statuses[tasks.status[row]];
  const dropped = hasEnded && piece.isDrop[tasks.status[row]];
  const outcome = `${dropped ? "✕ " : ""}${milliseconds(age_s)}, ${joules(tasks.energy_j[row])}`;
  const cause = CAUSES[status] ?? words(status.replace("dropped_", ""));
  const kind = () =>
    `${scene.classes[tasks.task_class[row]].name}, due in ${milliseconds(tasks.deadline_s[row])}`;
  return element(
    "li",
    { className: dropped ? "task dropped" : "task", title: `Task ${tasks.task[row]}` },
    element(
      "p",
      {},
      element(
        "span",
        {},
        `${exactTime(tasks.tick[row])} · ${megabits(tasks.size_bits[row])} `,
        ...route,
      ),
      element("span", { className: "outcome" }, hasEnded ? outcome : "under way"),
    ),
    scene.classes.length > 1 ? element("small", { className: "kind" }, kind()) : null,
    ...timelines(moment, row, age_s),
    dropped ? element("span", { className: "cause" }, `Dropped: ${cause}`) : null,
  );
}
