// The bar that plays, pauses and scrubs.

import { SPEEDS } from "clock.js";
import { byId, element, setText } from "dom.js";
import { clockTime, exactTime } from "units.js";

export class Transport {
  constructor(clock) {
    this.clock = clock;
    byId("speed").append(...SPEEDS.map((value) => element("option", { value }, `${value}×`)));
    byId("speed").oninput = ({ target }) =>
      Object.assign(clock, { speed: +target.value, following: false });
    byId("scrub").oninput = ({ target }) => clock.seek(target.valueAsNumber);
    byId("play").onclick = () => clock.toggle();
    byId("follow").onclick = () => (clock.following ? clock.seek(clock.tick) : clock.follow());
  }

  draw() {
    const { tick, first, last, speed, playing, following, isLive } = this.clock;
    Object.assign(byId("scrub"), {
      min: first,
      max: last,
      value: Math.floor(tick),
      ariaValueText: exactTime(tick),
    });
    Object.assign(byId("follow"), { hidden: !isLive, ariaPressed: following });
    byId("play").ariaLabel = playing ? "Pause" : "Play";
    if (+byId("speed").value !== speed) byId("speed").value = speed;
    setText(byId("time"), exactTime(tick));
    setText(byId("length"), clockTime(last));
  }
}
