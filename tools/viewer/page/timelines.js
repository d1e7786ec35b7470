// Recent tasks, each as a bar from its arrival to its deadline.

import { element } from "dom.js";
import { STAGES } from "palette.js";
import { NOBODY, SECOND, exactTime, joules, megabits, milliseconds, words } from "units.js";

const [MOST_TASKS, MOST_DROPS] = [12, 12];

/** A status that is not here is shown by its name. */
const CAUSES = {
  dropped_local_queue: "the vehicle’s own CPU had not finished it",
  dropped_uplink: "the upload had not finished",
  dropped_rsu_queue: "the RSU had not finished it",
  dropped_coverage: "no RSU was in range to take the upload",
  dropped_rsu_down: "its RSU was down",
  dropped_vehicle_left: "the vehicle left the map",
};

/** `route(row)` gives the nodes that say whose task it is, or where it went. */
export function recentTasks({ piece, tick, scene }, isWanted, route) {
  const rows = [...piece.recentTasks(tick)].filter(isWanted);
  const list = (some) =>
    element("ul", {}, ...some.map((row) => task(piece, row, tick, scene.deadline_s, route)));
  // At a busy RSU a task has left the first list long before its deadline.
  const drops = rows
    .slice(MOST_TASKS)
    .filter((row) => piece.isDrop[piece.tasks.status[row]] && piece.endOf(row) <= tick);
  const key = (stage, name) =>
    element("span", {}, element("i", { style: `background: ${STAGES[stage]}` }), name);
  return [
    element(
      "h3",
      {},
      "Recent tasks ",
      element("small", {}, `a full bar is the ${scene.deadline_s} s deadline`),
    ),
    element(
      "small",
      { className: "stages" },
      key("local", "in the vehicle"),
      key("uplink", "uplink"),
      key("rsu", "at the RSU"),
    ),
    rows.length
      ? list(rows.slice(0, MOST_TASKS))
      : element("p", {}, "None in the last few seconds."),
    ...(drops.length
      ? [element("h3", {}, "Dropped before those"), list(drops.slice(0, MOST_DROPS))]
      : []),
  ];
}

function task(piece, row, tick, deadline_s, route) {
  const { tasks } = piece;
  const hasEnded = piece.endOf(row) <= tick + 1e-3;
  const age_s = hasEnded ? tasks.delay_s[row] : (tick - tasks.tick[row]) / SECOND;
  const uplink_s = Math.min(tasks.uplink_s[row] || age_s, age_s);
  const stages =
    tasks.rsu[row] === NOBODY ? { local: age_s } : { uplink: uplink_s, rsu: age_s - uplink_s };
  const bars = Object.entries(stages).map(([stage, span_s]) =>
    element("i", { style: `width: ${(100 * span_s) / deadline_s}%; background: ${STAGES[stage]}` }),
  );
  const status = piece.statuses[tasks.status[row]];
  const dropped = hasEnded && piece.isDrop[tasks.status[row]];
  const outcome = `${dropped ? "✕ " : ""}${milliseconds(age_s)}, ${joules(tasks.energy_j[row])}`;
  const cause = CAUSES[status] ?? words(status.replace("dropped_", ""));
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
        ...route(row),
      ),
      element("span", { className: "outcome" }, hasEnded ? outcome : "under way"),
    ),
    element("div", { className: "timeline" }, ...bars),
    dropped ? element("span", { className: "cause" }, `Dropped: ${cause}`) : null,
  );
}
