// Symbols that are drawn once and then copied, which is much faster than drawing their paths.

import { cleared, element } from "dom.js";

const MOST_STAMPS = 500;
const stamps = new Map();

/** Put what `draw` paints around [0, 0], within whole pixels `across` and `down`, at a pixel. */
export function stamp(context, [left, top], key, [across, down], draw) {
  key += `@${devicePixelRatio}`;
  if (!stamps.has(key)) {
    if (stamps.size >= MOST_STAMPS) stamps.clear();
    const own = cleared(element("canvas"), 2 * across, 2 * down);
    own.translate(across, down);
    draw(own);
    stamps.set(key, own.canvas);
  }
  context.drawImage(stamps.get(key), left - across, top - down, 2 * across, 2 * down);
}
