// The computations and transfers of a piece's tasks. Their times are seconds from the arrival.

import { NOBODY } from "units.js";

export class Steps {
  #first = new Map(); // by task, its first row in the table

  constructor({ tasks, steps, lenders, isEnd }, scene) {
    Object.assign(this, { tasks, steps, lenders, isEnd, scene });
    this.stages = Object.keys(scene.stages);
    for (let at = (steps?.task.length ?? 0) - 1; at >= 0; at--) this.#first.set(steps.task[at], at);
  }

  /** Of the task in a row. One that the end of a run with tiers cut short has none. */
  of(row) {
    const { tasks, steps } = this;
    if (!steps) return this.#plain(row);
    const found = [];
    for (let at = this.#first.get(tasks.task[row]); steps.task[at] === tasks.task[row]; at++) {
      found.push({
        stage: this.stages[steps.stage[at]],
        place: this.scene.places[steps.place[at]],
        subtask: steps.subtask[at],
        rsu: steps.rsu[at],
        lender: this.lenders[steps.lender[at]],
        amount: steps.amount[at],
        ready_s: steps.ready_s[at],
        start_s: steps.start_s[at],
        end_s: steps.end_s[at],
        done: steps.done[at],
      });
    }
    return found;
  }

  /** A run without tiers records no steps, since a task's row implies them. */
  #plain(row) {
    const { rsu, size_bits, uplink_s, delay_s, status } = this.tasks;
    const place = rsu[row] === NOBODY ? "local" : "rsu";
    const last_s = this.isEnd[status[row]] ? delay_s[row] : Infinity;
    const step = (stage, ready_s, end_s, more) => {
      return { stage, place, subtask: 0, rsu: rsu[row], ready_s, start_s: ready_s, end_s, ...more };
    };
    if (place === "local") return [step("local", 0, last_s)];
    const done = uplink_s[row] > 0;
    const upload = step("uplink", 0, done ? uplink_s[row] : last_s, { amount: size_bits[row], done });
    return done ? [upload, step("rsu", upload.end_s, last_s)] : [upload];
  }
}
