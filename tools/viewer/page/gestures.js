// Dragging, pinching, the wheel and clicks on a map.

const CLICK_PX = 5;

const spot = (event) => [event.offsetX, event.offsetY];
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function listenForGestures(surface, camera, { onClick, onHover }) {
  const pressed = new Map();
  let travelled_px = 0;

  surface.onpointerdown = (event) => {
    if (event.button) return;
    surface.setPointerCapture(event.pointerId);
    travelled_px = pressed.size ? Infinity : 0;
    pressed.set(event.pointerId, spot(event));
  };
  surface.onpointermove = (event) => {
    const [before, now] = [pressed.get(event.pointerId), spot(event)];
    if (!before) return onHover(now);
    const other = [...pressed.values()].find((held) => held !== before);
    pressed.set(event.pointerId, now);
    travelled_px += apart(before, now);
    camera.pan((now[0] - before[0]) / pressed.size, (now[1] - before[1]) / pressed.size);
    if (other) {
      const middle = [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2];
      camera.zoom(apart(now, other) / Math.max(apart(before, other), 1), middle);
    }
  };
  surface.onpointerup = (event) => {
    if (pressed.delete(event.pointerId) && travelled_px < CLICK_PX) onClick(spot(event));
  };
  surface.onpointercancel = (event) => pressed.delete(event.pointerId);
  surface.ondblclick = (event) => camera.zoom(2, spot(event));
  surface.onwheel = (event) => {
    event.preventDefault();
    const notches = event.deltaY / (event.deltaMode ? 3 : 100);
    camera.zoom(1.25 ** -notches, spot(event));
  };
}
