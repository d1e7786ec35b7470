// The page's parts, and the frame in which each is drawn.

import { Camera } from "camera.js";
import { Charts } from "charts.js";
import { Clock } from "clock.js";
import { byId, setText } from "dom.js";
import { Inspector } from "inspector.js";
import { listenForKeys } from "keys.js";
import { Legend } from "legend.js";
import { Pane } from "pane.js";
import { Transport } from "transport.js";
import { SECOND } from "units.js";

const LONGEST_FRAME_S = 0.25;
const INPUTS = [
  "click",
  "dblclick",
  "pointerdown",
  "pointerup",
  "wheel",
  "keydown",
  "input",
  "change",
];

export function showNotice(text) {
  byId("notice").hidden = !text;
  setText(byId("notice"), text ?? "");
}

export class Viewer {
  #requested = false;
  #drawnAt = 0;

  constructor(runs) {
    const onChange = () => this.redraw();
    const cameras = new Map(runs.map(({ scene }) => [scene.map_digest, new Camera(scene.streets)]));
    this.runs = runs;
    this.cameras = [...cameras.values()];
    this.clock = new Clock(runs);
    this.panes = runs.map((run, i) => {
      const onChoose = (chosen) => this.inspector.choose(chosen, this.panes[i]);
      return new Pane(run, cameras.get(run.scene.map_digest), { onChoose, onChange });
    });
    byId("panes").append(...this.panes.map((pane) => pane.root));
    this.legend = new Legend(runs.map((run) => run.scene));
    this.charts = new Charts(runs, this.clock, onChange);
    this.transport = new Transport(this.clock);
    this.inspector = new Inspector(this.panes);
    listenForKeys(this);

    const titles = new Set(
      runs.map(({ scene }) => `${scene.map} · ${scene.preset} · seed ${scene.seed}`),
    );
    setText(byId("title"), [...titles].join(" beside "));
    document.title = `${runs.map((run) => run.scene.name).join(" and ")} · vectwin`;
    document.body.classList.toggle("compared", runs.length > 1);

    for (const run of runs) run.addEventListener("change", onChange);
    for (const input of INPUTS) document.addEventListener(input, onChange);
    document.addEventListener("pointermove", ({ buttons }) => buttons && onChange());
    this.#start();
  }

  redraw() {
    if (!this.#requested) requestAnimationFrame((now) => this.#frame(now));
    this.#requested = true;
  }

  /** An address that ends in #t=SECONDS opens paused at that time. */
  #start() {
    const seconds = parseFloat(new URLSearchParams(location.hash.slice(1)).get("t"));
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (Number.isFinite(seconds)) this.clock.seek(Math.round(seconds * SECOND));
    this.clock.playing = !Number.isFinite(seconds) && (this.clock.isLive || !calm);
    this.redraw();
  }

  #frame(now) {
    const { clock, runs, inspector, legend } = this;
    this.#requested = false;
    if (clock.playing)
      clock.advance(Math.min((now - (this.#drawnAt || now)) / 1000, LONGEST_FRAME_S));
    this.#drawnAt = clock.playing ? now : 0;

    const { layers } = legend;
    if (layers.misses) runs.forEach((run) => run.wantMisses());
    const heated = runs.map((run) => run.misses).filter((misses) => misses && layers.misses);
    const mostMisses = Math.max(0, ...heated.map(({ cells }) => cells.misses.at(-1) ?? 0));
    legend.showMisses(mostMisses, heated[0]?.cell_m);
    for (const pane of this.panes)
      pane.draw(clock, { layers, mostMisses, chosen: inspector.chosenIn(pane) });
    inspector.draw(clock.playing);
    this.charts.draw();
    this.transport.draw();
    showNotice(runs.find((run) => run.failure)?.failure);
    if (clock.playing) this.redraw();
  }
}
