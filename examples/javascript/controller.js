// An offloading controller that knows vectwin only from docs/protocol.md.
// Like ../earliest_finish.py, it sends each task where it is expected to finish first.
//
//   npm install
//   node controller.js tcp://127.0.0.1:5555 [KEY_FILE]
//   vectwin run --offload tcp://127.0.0.1:5555 [--set federation.key=KEY_FILE]

import { readFileSync } from "node:fs";
import { decode, encode } from "@msgpack/msgpack";
import { Reply } from "zeromq";

const VERSION = 1;
const MAX_BYTES = 256 * 2 ** 20;
const CANDIDATES = 4;
const ROW_BYTES = 289;
const OFFSET = {
  size_bits: 16, cycles: 20, local_hz: 32, local_wait_s: 36, uplink_wait_s: 40,
  rate_bps: 60, cpu_hz: 92, queues: 124, own_cycles: 204, mask: 284,
};

// Rounding each step to float32, as numpy does, makes even the near ties fall the same way.
const f32 = Math.fround;

function choose(row) {
  const get = (field, k = 0) => row.getFloat32(OFFSET[field] + 4 * k, true);
  let action = 0;
  let earliest = f32(get("local_wait_s") + f32(get("cycles") / get("local_hz")));
  for (let k = 0; k < CANDIDATES && row.getUint8(OFFSET.mask + 1 + k); k++) {
    const sending = f32(get("size_bits") / Math.max(get("rate_bps", k), 1));
    const shareHz = f32(Math.max(get("cpu_hz", k), 1) / f32(1 + get("queues", k)));
    const computing = f32(f32(get("own_cycles", k) + get("cycles")) / shareHz);
    const finish = f32(f32(get("uplink_wait_s") + sending) + computing);
    if (finish < earliest) [action, earliest] = [1 + k, finish];
  }
  return action;
}

function answer(message) {
  if (message.type === "start") {
    if (message.version !== VERSION) {
      throw new Error(`it speaks protocol version ${VERSION}, not ${message.version}`);
    }
    return { type: "ready", version: VERSION };
  }
  if (message.type !== "slot") throw new Error(`unexpected ${message.type} message`);
  const { buffer, byteOffset, byteLength } = message.observation;
  if (byteLength % ROW_BYTES !== 0) throw new Error(`observation has rows of ${ROW_BYTES} bytes`);
  const actions = Uint8Array.from({ length: byteLength / ROW_BYTES }, (_, task) =>
    choose(new DataView(buffer, byteOffset + task * ROW_BYTES, ROW_BYTES)),
  );
  return { type: "actions", slot: message.slot, actions };
}

const [address = "tcp://127.0.0.1:5555", keyFile] = process.argv.slice(2);
const socket = new Reply({ maxMessageSize: MAX_BYTES });
if (keyFile) {
  socket.curveServer = true;
  socket.curveSecretKey = readFileSync(keyFile, "ascii").trim();
} else if (!/^(ipc:\/\/|tcp:\/\/127\.0\.0\.1:)/.test(address)) {
  console.error(`${address} needs a key file; make one with 'vectwin key FILE'`);
  process.exit(2);
}
await socket.bind(address);
console.error(`Serving at ${address}`);

for await (const [frame] of socket) {
  let reply;
  try {
    reply = answer(decode(frame));
  } catch (error) {
    reply = { type: "failure", cause: error.message };
  }
  await socket.send(encode(reply));
}
