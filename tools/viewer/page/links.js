// Names in the inspector that choose their vehicle or RSU when they are pressed.

import { element } from "dom.js";

const link = (name, target) => element("button", { className: "link", target }, name);

export const rsuLink = (scene, rsu) => link(scene.sites[rsu].name, { rsu });
export const vehicleLink = (vehicle) => link(vehicle, { vehicle });
