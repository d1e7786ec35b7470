// The keyboard. index.html lists these keys for the user.

import { byId } from "dom.js";
import { SECOND } from "units.js";

export function listenForKeys({ clock, cameras, legend, inspector }) {
  const step = (ticks) => clock.seek(Math.floor(clock.tick) + ticks);
  const zoom = (factor) => cameras.forEach((camera) => camera.zoom(factor));
  const actions = {
    " ": () => clock.toggle(),
    arrowleft: (far) => step(-SECOND * far),
    arrowright: (far) => step(SECOND * far),
    ",": () => step(-1),
    ".": () => step(1),
    arrowup: () => clock.shiftSpeed(1),
    arrowdown: () => clock.shiftSpeed(-1),
    home: () => clock.seek(clock.first),
    end: () => clock.seek(clock.last),
    "+": () => zoom(1.5),
    "=": () => zoom(1.5),
    "-": () => zoom(1 / 1.5),
    0: () => cameras.forEach((camera) => camera.reset()),
    h: () => legend.toggle("misses"),
    s: () => legend.toggle("service"),
    l: () => clock.follow(),
    "/": () => byId("find").focus(),
    "?": () => byId("keys").togglePopover(),
    escape: () => (inspector.choose(null), byId("keys").hidePopover()),
  };
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key?.toLowerCase()];
    const isTheControls = event.target.matches(
      event.key === " " ? "#find, button, [type=checkbox]" : "#find",
    );
    if (!action || isTheControls || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event.shiftKey ? 10 : 1);
  });
  // After a click, Space should play, and not press the same control again.
  document.addEventListener("click", ({ detail, target }) => {
    if (detail) setTimeout(() => target.closest("button, label") && document.activeElement.blur());
  });
}
