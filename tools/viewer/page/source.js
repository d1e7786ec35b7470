// A run's answers, from the server or from inside an exported page. packing.py has their format.

import { byId } from "dom.js";

const ARRAYS = { int32: Int32Array, float32: Float32Array, float64: Float64Array };

export const isServed = "served" in document.body.dataset;

export async function ask(path) {
  return unpack(await (isServed ? fetched(path) : embedded(path)));
}

async function fetched(path) {
  const response = await fetch(path).catch(() => {
    throw new Error("The server has ended. To see the rest, open the run with “vectwin view”.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.arrayBuffer();
}

function embedded(path) {
  const text = atob(byId(path).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(inflated).arrayBuffer();
}

function unpack(packet) {
  const length = new DataView(packet).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(packet, 4, length));
  return JSON.parse(text, (_, value) => {
    if (!value?.$array) return value;
    const [type, offset, items] = value.$array;
    return new ARRAYS[type](packet, 4 + length + offset, items);
  });
}
