// What does not move: buildings, streets, coverage, the service map and the heat map.

import { drawService } from "guidance.js";
import * as colour from "palette.js";
import { Tiles } from "tiles.js";

const LANE_M = 3.2;

/** The points of each line of a scene. */
function* linesOf({ x, y, end }) {
  for (let line = 0, at = 0; line < end.length; line++) {
    const points = [];
    for (; at < end[line]; at++) points.push([x[at], y[at]]);
    yield [points, line];
  }
}

function isClockwise(ring) {
  const turns = ring.slice(1).map(([x, y], i) => (x - ring[i][0]) * (y + ring[i][1]));
  return turns.reduce((a, b) => a + b, 0) > 0;
}

export class Ground {
  edges = new Map(); // each one's points, by name
  #buildings = new Tiles();
  #streets = new Map(); // by lanes
  #covered;

  constructor({ buildings, streets, coverage, sites }) {
    let anchor;
    for (const [ring] of linesOf(buildings)) {
      if (!isClockwise(ring)) anchor = ring[0]; // a courtyard goes with the building before it
      this.#buildings.add(ring, anchor);
    }
    for (const [points, line] of linesOf(streets)) {
      const lanes = streets.lanes[line];
      if (!this.#streets.has(lanes)) this.#streets.set(lanes, new Tiles());
      this.#streets.get(lanes).add(points);
      if (streets.edge[line] != null) this.edges.set(streets.edge[line], points);
    }
    this.#covered = sites.map(() => new Tiles());
    const { rsu, x1, y1, x2, y2 } = coverage;
    rsu.forEach((site, i) =>
      this.#covered[site].add([
        [x1[i], y1[i]],
        [x2[i], y2[i]],
      ]),
    );
  }

  /** `covering` are the RSUs whose streets are tinted, and `chosen` is one that stands out. */
  draw(context, camera, { buildings, covering, chosen, service, misses, mostMisses }) {
    camera.apply(context);
    const pixel = 1 / camera.scale;
    const stroke = (tiles, strokeStyle, lineWidth) => {
      Object.assign(context, { strokeStyle, lineWidth });
      for (const path of tiles.inView(camera)) context.stroke(path);
    };
    const width = (lanes) => Math.max(lanes * LANE_M + 1, Math.min(2.5 * pixel, 8), pixel);
    for (const [lanes, tiles] of this.#streets) stroke(tiles, colour.STREET, width(lanes));

    context.globalCompositeOperation = "source-atop"; // so that the tint fills a street of any width
    for (const rsu of covering) stroke(this.#covered[rsu], colour.COVERED, width(4));
    if (service) drawService(context, this.edges, service, width(2));
    if (chosen != null) stroke(this.#covered[chosen], colour.COVERED_BY_CHOSEN, width(4));

    context.globalCompositeOperation = "destination-over"; // each beneath the last
    for (const [lanes, tiles] of this.#streets)
      stroke(tiles, colour.KERB, width(lanes) + 1.4 * pixel);
    if (buildings) {
      if (pixel < 3) stroke(this.#buildings, colour.WALL, 0.7 * pixel);
      context.fillStyle = colour.BUILDING;
      for (const path of this.#buildings.inView(camera)) context.fill(path);
    }
    context.globalCompositeOperation = "source-over";
    if (misses) drawMisses(context, misses, mostMisses);
  }
}

/** The squares come fewest first, so the worst lie on top. */
function drawMisses(context, { cell_m, cells }, most) {
  cells.misses.forEach((misses, i) => {
    context.fillStyle = colour.heat(misses / most);
    context.beginPath();
    context.roundRect(cells.column[i] * cell_m, cells.row[i] * cell_m, cell_m, cell_m, cell_m / 5);
    context.fill();
  });
}
