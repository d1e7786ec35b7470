// One run: how far it has got, its sums, and the few pieces of it that are near the cursor.

import { Piece } from "piece.js";
import { Series } from "series.js";
import { ask, isServed } from "source.js";

const POLL_MS = 500;
const KEPT_PIECES = 16;
const MOST_REQUESTS = 3;
const GOING = ["preparing", "running", "unfinished"];

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** Fires `change` when something has arrived, or when `failure` says why it cannot. */
export class Run extends EventTarget {
  state = { status: "preparing", ticks: 0 };
  series = new Series({});
  misses = null;
  #pieces = new Map();
  #asked = new Set();
  #missesAt = -1;

  constructor(number) {
    super();
    this.number = number;
  }

  get ticks() {
    return this.state.ticks;
  }

  get isLive() {
    return this.state.status === "running" && !this.failure;
  }

  /** Whether the tasks that have ended by `second` may stand for all, as in censoring.py. */
  hasRatesAt(second) {
    const sum = this.series.sums(second);
    const [ended, inFlight] = [sum("completed") + sum("dropped"), sum("in_flight")];
    return ended > 0 && inFlight <= this.scene.max_undecided * (ended + inFlight);
  }

  async open() {
    while ((this.state = await this.#ask("state")).status === "preparing") await pause(POLL_MS);
    this.scene = await this.#ask("scene");
    this.scene.parked = new Map(this.scene.parked.map(({ vehicle, x, y }) => [vehicle, [x, y]]));
    this.#guarded(() => this.#keepUp());
  }

  async #keepUp() {
    for (let summed = 0; ;) {
      if (this.ticks > summed) {
        summed = this.ticks;
        this.series = new Series(await this.#ask("seconds"));
      }
      this.dispatchEvent(new Event("change"));
      if (!isServed || !GOING.includes(this.state.status)) return;
      await pause(POLL_MS);
      this.state = await this.#ask("state");
    }
  }

  /** The piece that holds `tick` if it is here. Also asks for it, and for those `ahead`. */
  pieceAt(tick, ahead = 0) {
    const lastTick = Math.ceil(this.#end) - 1;
    const numberOf = (at) => Math.floor(Math.min(at, lastTick) / this.scene.piece_ticks);
    if (this.#end <= (this.state.window?.[0] ?? 0)) return null;
    const first = numberOf(tick);
    const last = Math.min(numberOf(tick + ahead), first + KEPT_PIECES / 4);
    for (let number = first; number <= last; number++) this.#want(number);
    return this.#pieces.get(first) ?? null;
  }

  wantMisses() {
    if (this.#missesAt === this.ticks) return;
    this.#load("misses", async (ticks) => {
      this.misses = await this.#ask("misses");
      this.#missesAt = ticks;
    });
  }

  get #end() {
    return Math.min(this.ticks, this.state.window?.[1] ?? Infinity);
  }

  #want(number) {
    const held = this.#pieces.get(number);
    // Tasks and jobs are recorded when they end, so a growing run adds to its earlier pieces.
    if (held?.recorded === this.ticks) return;
    this.#load(number, async (ticks) => {
      const piece = new Piece(await this.#ask(`piece/${number}`), this.scene, ticks);
      this.#pieces.set(number, piece);
      const byDistance = [...this.#pieces.keys()].sort(
        (a, b) => Math.abs(a - number) - Math.abs(b - number),
      );
      for (const far of byDistance.slice(KEPT_PIECES)) this.#pieces.delete(far);
    });
  }

  async #load(key, load) {
    if (this.failure || this.#asked.has(key) || this.#asked.size >= MOST_REQUESTS) return;
    this.#asked.add(key);
    await this.#guarded(() => load(this.ticks));
    this.#asked.delete(key);
    this.dispatchEvent(new Event("change"));
  }

  async #guarded(work) {
    try {
      await work();
    } catch (error) {
      this.failure = error.message;
      this.dispatchEvent(new Event("change"));
    }
  }

  #ask(question) {
    return ask(`${this.number}/${question}`);
  }
}
