// The legend, each of whose entries switches its layer on and off.

import { byId, cleared, element, setText } from "dom.js";
import * as marks from "marks.js";
import * as colour from "palette.js";
import { count } from "units.js";

const HEIGHT = 16;
const MIDDLE = [8, 8];
const ACROSS = [
  [
    [2, 8],
    [20, 8],
  ],
];

function swatch(width, draw) {
  const canvas = element("canvas", { style: `width: ${width}px; height: ${HEIGHT}px` });
  draw(cleared(canvas, width, HEIGHT));
  return canvas;
}

function blocks(colours, width, height) {
  return swatch(width * colours.length, (context) =>
    colours.forEach((fill, i) => {
      context.fillStyle = fill;
      context.fillRect(i * width, (HEIGHT - height) / 2, width, height);
    }),
  );
}

const note = (text) => element("small", {}, text);
const text = (words) => element("span", {}, words);

export class Legend {
  #boxes = {};
  #mostMisses = note("");

  constructor(scenes) {
    const ifAny = (events, ...nodes) => (scenes.some((scene) => scene[events].length) ? nodes : []);
    const ifHas = (stage, ...nodes) =>
      scenes.some((scene) => scene.possible_stages.includes(stage)) ? nodes : [];
    const rates = colour.RATE_STEPS_BPS.flatMap((bps, i) => [
      note(`${bps / 1e6}`),
      blocks([colour.RATES[i + 1]], 13, 5),
    ]);
    const missRates = colour.SERVICE_STEPS.flatMap((percent, i) => [
      note(`${percent}`),
      blocks([colour.SERVICE[i + 1]], 13, 6),
    ]);
    const entries = {
      vehicles: [
        swatch(16, (context) => marks.vehicle(context, MIDDLE, 4, true)),
        text("Vehicle"),
        swatch(16, (context) => marks.vehicle(context, MIDDLE, 4, false)),
        note("not covered"),
      ],
      parked: scenes.some((scene) => scene.parked.size)
        ? [swatch(16, (context) => marks.parked(context, MIDDLE, 3)), text("Parked")]
        : [],
      rsus: [
        swatch(16, (context) => marks.rsu(context, MIDDLE, 7, { tasks: 0.45, leased: 0.25 })),
        text("RSU load"),
        blocks([colour.LOAD], 7, 7),
        note("tasks"),
        blocks([colour.LEASE], 7, 7),
        note("leased"),
        ...ifAny(
          "outages",
          swatch(16, (context) => marks.rsu(context, MIDDLE, 6, { down: true })),
          note("down"),
        ),
      ],
      uplinks: [text("Uplink"), blocks([colour.RATES[0]], 13, 5), ...rates, note("Mbit/s")],
      sidelinks: ifHas(
        "sidelink",
        swatch(22, (context) => marks.sidelink(context, ...ACROSS[0], 2)),
        text("V2V link"),
      ),
      backhaul: ifHas(
        "backhaul",
        swatch(22, (context) => marks.wire(context, ...ACROSS[0])),
        text("Backhaul"),
      ),
      drops: [swatch(16, (context) => marks.drop(context, MIDDLE, 4)), text("Dropped task")],
      leases: [swatch(22, (context) => marks.lease(context, [2, 10], [21, 10])), text("Lease")],
      reroutes: [
        swatch(22, (context) => marks.newRoute(context, ACROSS)),
        text("Reroute"),
        swatch(22, (context) => marks.oldRoute(context, ACROSS)),
        note("old route"),
      ],
      events: [
        ...ifAny(
          "closures",
          swatch(24, (context) =>
            marks.closed(context, [
              [
                [4, 8],
                [20, 8],
              ],
            ]),
          ),
          text("Closed road"),
        ),
        ...ifAny(
          "surges",
          swatch(16, (context) => marks.surge(context, MIDDLE, 7)),
          text("Surge"),
        ),
      ],
      coverage: [blocks([colour.COVERED], 18, 6), text("Covered street")],
      service: scenes.some((scene) => scene.has_service)
        ? [text("Service map"), blocks([colour.SERVICE[0]], 13, 6), ...missRates, note("% missed")]
        : [],
      buildings: [blocks([colour.WALL], 12, 12), text("Building")],
      misses: [text("Missed deadlines"), blocks(colour.HEAT, 9, 10), this.#mostMisses],
    };
    for (const [name, content] of Object.entries(entries)) {
      if (!content.length) continue;
      this.#boxes[name] = element("input", { type: "checkbox", name, checked: name !== "misses" });
      byId("legend").append(element("label", {}, this.#boxes[name], ...content));
    }
  }

  get layers() {
    return Object.fromEntries(
      Object.entries(this.#boxes).map(([name, box]) => [name, box.checked]),
    );
  }

  toggle(name) {
    this.#boxes[name]?.click();
  }

  showMisses(most, cell_m) {
    setText(this.#mostMisses, most ? `up to ${count(most)} in a ${cell_m} m square` : "");
  }
}
