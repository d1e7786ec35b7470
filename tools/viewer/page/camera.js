// Which part of a map is shown. Two runs on one map share a camera.

import { clamp } from "units.js";

const MARGIN = 0.96;
const [NARROW_PX, CAPTION_PX] = [600, 56]; // on a narrow map the caption needs a strip of its own
const CLOSEST_PX_PER_M = 12;

export class Camera {
  width = 1;
  height = 1;
  moves = 0;
  #zoom = 1;

  constructor({ x, y }) {
    const extent = (values) => [Math.min, Math.max].map((f) => values.reduce((a, b) => f(a, b)));
    [[this.west, this.east], [this.south, this.north]] = [extent(x), extent(y)];
    this.reset();
  }

  /** Pixels to a metre. */
  get scale() {
    return this.#zoom * this.#fitting;
  }

  reset() {
    this.#zoom = 1;
    this.centre((this.west + this.east) / 2, (this.south + this.north) / 2);
  }

  resize(width, height) {
    Object.assign(this, { width, height });
    this.moves++;
  }

  centre(x, y) {
    [this.x, this.y] = [clamp(x, this.west, this.east), clamp(y, this.south, this.north)];
    this.moves++;
  }

  pan(right_px, down_px) {
    this.centre(this.x - right_px / this.scale, this.y + down_px / this.scale);
  }

  /** The place under the `pivot` pixel stays there. */
  zoom(factor, pivot = [this.width / 2, this.#middle]) {
    const place = this.toMap(pivot);
    this.#zoom = clamp(this.#zoom * factor, 0.7, Math.max(CLOSEST_PX_PER_M / this.#fitting, 1));
    const [left, top] = this.toScreen(place);
    this.pan(pivot[0] - left, pivot[1] - top);
  }

  toScreen([x, y]) {
    const scale = this.scale;
    return [this.width / 2 + (x - this.x) * scale, this.#middle - (y - this.y) * scale];
  }

  toMap([left, top]) {
    const scale = this.scale;
    return [this.x + (left - this.width / 2) / scale, this.y - (top - this.#middle) / scale];
  }

  /** Make `context` take metres. */
  apply(context) {
    context.transform(this.scale, 0, 0, -this.scale, ...this.toScreen([0, 0]));
  }

  get #inset() {
    return this.width < NARROW_PX && this.height > 2 * CAPTION_PX ? CAPTION_PX : 0;
  }

  get #middle() {
    return (this.height + this.#inset) / 2;
  }

  get #fitting() {
    const [across, up] = [this.east - this.west, this.north - this.south];
    return (
      MARGIN *
      Math.min(this.width / Math.max(across, 50), (this.height - this.#inset) / Math.max(up, 50))
    );
  }
}
