// Holds one model, or runs the self-test.
import { answer } from "./calls.js";
import { download } from "./download.js";
import { Engine, startRuntime } from "./litert.js";
import { measure } from "./measure.js";

/** @type {Engine} */
let engine;

export const handlers = {
  /** @param {string} url */
  async open(url) {
    const [file] = await Promise.all([download(url), startRuntime()]);
    engine = await Engine.open(file);
  },
  /** @param {import("./litert.js").Tensors} inputs */
  run: (inputs) => engine.run(inputs),
  measure,
};

answer(handlers);
