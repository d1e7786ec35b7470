// The one clock that every run on the page is shown at.

import { SECOND, clamp } from "units.js";

export const SPEEDS = [0.25, 0.5, 1, 2, 5, 10, 30, 60];
const LAG_S = 3; // behind a live run, whose parts come two seconds apart
const CATCH_UP_S = 600; // a live run that has got further is joined at its end

export class Clock {
  tick = 0;
  speed = 2;
  playing = false;
  following = false;

  constructor(runs) {
    this.runs = runs;
    this.tick = this.first;
    this.following = this.playing = this.isLive;
    if (this.last > CATCH_UP_S * SECOND) this.follow();
  }

  get isLive() {
    return this.runs.some((run) => run.isLive);
  }

  get first() {
    return this.runs[0].state.window?.[0] ?? 0;
  }

  get last() {
    return this.runs[0].state.window?.[1] ?? Math.max(...this.runs.map((run) => run.ticks));
  }

  /** Ticks a second. Near a live run's last tick the clock slows down, so that it never jerks. */
  get pace() {
    const chosen = this.following ? Infinity : this.speed * SECOND;
    return this.isLive ? Math.min(chosen, (this.last - this.tick) / LAG_S) : this.speed * SECOND;
  }

  /** The whole seconds of `run` that have passed, with its last one however short. */
  secondsOf(run) {
    return this.tick >= run.ticks ? Math.ceil(run.ticks / SECOND) : Math.floor(this.tick / SECOND);
  }

  seek(tick) {
    this.tick = clamp(tick, this.first, this.last);
    this.following = false;
  }

  toggle() {
    if (!this.playing && this.tick >= this.last && !this.isLive) this.tick = this.first;
    this.playing = !this.playing;
    this.following = false;
  }

  follow() {
    if (!this.isLive) return;
    this.tick = Math.max(this.tick, this.last - LAG_S * SECOND);
    this.following = this.playing = true;
  }

  shiftSpeed(steps) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + steps, 0, SPEEDS.length - 1)];
    this.following = false;
  }

  /** Goes on only as far as the runs' pieces have arrived. */
  advance(elapsed_s) {
    const tick = Math.min(this.tick + this.pace * elapsed_s, this.last);
    const arrived = this.runs.map((run) => tick >= run.ticks || run.pieceAt(tick, 2 * this.pace));
    if (arrived.every(Boolean)) this.tick = tick;
    else if (this.runs.some((run) => run.failure)) this.playing = false;
    if (this.tick >= this.last && !this.isLive) this.playing = false;
  }
}
