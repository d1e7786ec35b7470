// The panel about the vehicle or RSU that was chosen, and the box that finds one by name.

import { describeRsu, describeVehicle } from "details.js";
import { byId, element, setText } from "dom.js";

const REDRAW_MS = 250; // while playing, so that it can be read

export class Inspector {
  chosen = null; // {vehicle: name} or {rsu: number}
  pane = null;
  #drawnAt = 0;
  #drawnFor = [];
  #title = element("h2");
  #run = element("small");
  #body = element("div");

  constructor(panes) {
    this.panes = panes;
    const close = element("button", { ariaLabel: "Close", onclick: () => this.choose(null) }, "×");
    byId("inspector").append(
      element("div", { className: "top" }, this.#title, this.#run, close),
      this.#body,
    );
    // On the press too, since a link may be drawn anew before it is released.
    this.#body.onpointerdown = this.#body.onclick = ({ target: pressed }) => {
      if (pressed.target) this.choose(pressed.target, this.pane);
    };
    byId("find").onfocus = () =>
      byId("names").replaceChildren(
        ...[...this.#names().keys()].map((value) => element("option", { value })),
      );
    byId("find").onchange = ({ target: box }) => this.#find(box);
  }

  choose(chosen, pane = null) {
    Object.assign(this, { chosen: chosen ?? null, pane });
    this.#drawnAt = -Infinity;
  }

  /** What stands out in `pane`: the same vehicle, or the RSU that stands in the same place. */
  chosenIn(pane) {
    if (this.chosen?.rsu == null || pane === this.pane) return this.chosen;
    const { x, y } = this.pane.run.scene.sites[this.chosen.rsu];
    const rsu = pane.run.scene.sites.findIndex((site) => site.x === x && site.y === y);
    return rsu < 0 ? null : { rsu };
  }

  draw(playing) {
    const { chosen, pane } = this;
    byId("inspector").hidden = !chosen;
    document.body.classList.toggle("inspecting", Boolean(chosen));
    if (!chosen || !pane.moment || (playing && performance.now() < this.#drawnAt + REDRAW_MS))
      return;
    const drawnFor = [chosen, pane.moment.piece, pane.moment.tick];
    if (drawnFor.every((part, i) => part === this.#drawnFor[i])) return;
    [this.#drawnAt, this.#drawnFor] = [performance.now(), drawnFor];
    const { vehicle, rsu } = chosen;
    setText(this.#title, vehicle == null ? pane.run.scene.sites[rsu].name : `Vehicle ${vehicle}`);
    setText(this.#run, this.panes.length > 1 ? `in ${pane.run.scene.name}` : "");
    this.#body.replaceChildren(
      ...(vehicle == null ? describeRsu(pane.moment, rsu) : describeVehicle(pane.moment, vehicle)),
    );
  }

  /** What is on the maps now, and on which, by name. */
  #names() {
    const names = new Map();
    for (const pane of this.panes.toReversed()) {
      pane.run.scene.sites.forEach(({ name }, rsu) => names.set(name, [{ rsu }, pane]));
      for (const vehicle of pane.run.scene.parked.keys()) names.set(vehicle, [{ vehicle }, pane]);
      pane.moment?.piece.vehicles.forEach(
        (vehicle, i) => pane.moment.vehicles[i] && names.set(vehicle, [{ vehicle }, pane]),
      );
    }
    return names;
  }

  #find(box) {
    const [found, pane] = this.#names().get(box.value) ?? [];
    box.setCustomValidity(found || !box.value ? "" : "Nothing of this name is on the map now.");
    if (!box.reportValidity() || !found) return;
    this.choose(found, pane);
    if (pane.moment) pane.camera.centre(...pane.camera.toMap(pane.moment.locate(found)));
    box.value = "";
    box.blur();
  }
}
