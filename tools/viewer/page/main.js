// Opens the runs, and shows them.

import { Run } from "run.js";
import { Viewer, showNotice } from "viewer.js";

const runs = Array.from({ length: document.body.dataset.runs }, (_, number) => new Run(number));
Promise.all(runs.map((run) => run.open())).then(
  () => (window.viewer = new Viewer(runs)), // for the console, and for scripts that take pictures
  (error) => showNotice(error.message),
);
