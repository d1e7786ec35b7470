// Lines gathered into a path for each square of the map, so that only those in view are drawn.

const TILE_M = 500;

export class Tiles {
  #tiles = new Map();

  /** `points` are [x, y] in metres. Lines that are given one `anchor` share a path. */
  add(points, anchor = points[0]) {
    const key = anchor.map((metres) => Math.floor(metres / TILE_M)).join();
    if (!this.#tiles.has(key)) {
      this.#tiles.set(key, { path: new Path2D(), low: [...points[0]], high: [...points[0]] });
    }
    const { path, low, high } = this.#tiles.get(key);
    points.forEach((point, i) => {
      path[i ? "lineTo" : "moveTo"](...point);
      for (const axis of [0, 1]) {
        low[axis] = Math.min(low[axis], point[axis]);
        high[axis] = Math.max(high[axis], point[axis]);
      }
    });
  }

  *inView(camera) {
    const [west, north] = camera.toMap([-100, -100]);
    const [east, south] = camera.toMap([camera.width + 100, camera.height + 100]);
    for (const { path, low, high } of this.#tiles.values()) {
      if (low[0] < east && high[0] > west && low[1] < north && high[1] > south) yield path;
    }
  }
}
