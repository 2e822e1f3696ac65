// Holds one model, or runs the self-test.
import { answer } from "./calls.js";
import { download } from "./download.js";
import { openEngine, startRuntime } from "./litert.js";
import { measure } from "./measure.js";

/** @type {import("./litert.js").Engine} */
let engine;

export const handlers = {
  /** @param {string} url */
  async open(url) {
    const [file] = await Promise.all([download(url), startRuntime()]);
    engine = await openEngine(file);
  },
  /** @param {import("./litert.js").Tensors} inputs */
  run: (inputs) => engine.run(inputs),
  measure,
};

answer(handlers);
