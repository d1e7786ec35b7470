// One run's map, with its caption, scale and credit.

import { cleared, element, setText } from "dom.js";
import { listenForGestures } from "gestures.js";
import { Ground } from "ground.js";
import { serviceAt } from "guidance.js";
import { Moment } from "moment.js";
import { RUNS } from "palette.js";
import { count, percent } from "units.js";

const SCALE_PX = 110;

export class Pane {
  moment = null;
  #ground;
  #groundShows = [];
  #still = element("canvas");
  #moving = element("canvas", { role: "img", ariaLabel: "Map of the run" });
  #status = element("mark");
  #totals = element("span", { className: "totals" });
  #scale = element("div", { className: "scale" });

  constructor(run, camera, { onChoose, onChange }) {
    Object.assign(this, { run, camera });
    this.#ground = new Ground(run.scene);
    const { offload, dispatch, name, credit } = run.scene;
    const button = (sign, title, onclick) =>
      element("button", { title, ariaLabel: title, onclick }, sign);
    const policies = element("span", { className: "policies" }, `${offload} + ${dispatch}`);
    policies.append(element("small", {}, ` · ${name}`), this.#status);
    const zoom = [
      button("+", "Zoom in", () => camera.zoom(1.5)),
      button("−", "Zoom out", () => camera.zoom(1 / 1.5)),
      button("⌂", "Whole map", () => camera.reset()),
    ];
    this.root = element(
      "section",
      { className: "pane", style: `--run: ${RUNS[run.number]}` },
      this.#still,
      this.#moving,
      element("div", { className: "caption" }, policies, this.#totals),
      element("div", { className: "zoom" }, ...zoom),
      this.#scale,
      element("div", { className: "credit", hidden: !credit }, credit),
    );
    listenForGestures(this.#moving, camera, {
      onClick: (at) => onChoose(this.moment?.pick(at)),
      onHover: (at) => (this.#moving.style.cursor = this.moment?.pick(at) ? "pointer" : ""),
    });
    new ResizeObserver(() => {
      camera.resize(this.root.clientWidth, this.root.clientHeight);
      onChange();
    }).observe(this.root);
  }

  draw(clock, { layers, chosen, mostMisses }) {
    const { run, camera } = this;
    const tick = Math.min(clock.tick, run.ticks);
    const piece = run.pieceAt(tick);
    const edges = this.#ground.edges;
    this.moment = piece && new Moment({ piece, tick, scene: run.scene, camera, edges });
    this.#drawGround(layers, chosen, mostMisses);
    const context = cleared(this.#moving, camera.width, camera.height);
    this.moment?.draw(context, layers, chosen);
    this.root.ariaBusy = !piece;
    this.#describe(clock);
  }

  #drawGround(layers, chosen, mostMisses) {
    const { run, camera, moment } = this;
    const isUp = (rsu) => !moment?.isDown(rsu);
    const covering = layers.coverage ? [...run.scene.sites.keys()].filter(isUp) : [];
    const misses = layers.misses ? run.misses : null;
    const rsu = covering.includes(chosen?.rsu) ? chosen.rsu : null;
    const service = layers.service && moment ? serviceAt(moment.piece, moment.tick) : null;
    const shown = { ...layers, covering, chosen: rsu, service, misses, mostMisses };
    const shows = [camera.moves, layers.buildings, `${covering}`, rsu, service, misses, mostMisses];
    if (shows.every((part, i) => part === this.#groundShows[i])) return;
    this.#groundShows = shows;
    const context = cleared(this.#still, camera.width, camera.height);
    this.#ground.draw(context, camera, shown);

    const most_m = SCALE_PX / camera.scale;
    const decade = 10 ** Math.floor(Math.log10(most_m));
    const length_m = decade * [5, 2, 1].find((step) => step * decade <= most_m);
    this.#scale.style.width = `${length_m * camera.scale}px`;
    setText(this.#scale, length_m < 1000 ? `${length_m} m` : `${length_m / 1000} km`);
  }

  #describe(clock) {
    const { run } = this;
    const second = clock.secondsOf(run);
    const [completed, dropped, inFlight] = ["completed", "dropped", "in_flight"].map(
      run.series.sums(second),
    );
    const hasRates = run.hasRatesAt(second);
    const share = hasRates ? ` (${percent(completed / (completed + dropped))})` : "";
    const rest = inFlight && !hasRates ? `, ${count(inFlight)} in flight` : "";
    setText(this.#totals, `${count(completed)} completed${share}, ${count(dropped)} dropped${rest}`);
    const passed = clock.tick > run.ticks ? "ended" : "";
    setText(this.#status, run.state.status === "complete" ? passed : run.state.status);
  }
}
