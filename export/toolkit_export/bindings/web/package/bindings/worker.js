// Holds one model, and does all the work on pixels.
import { answer } from "../engine/calls.js";
import { download } from "../engine/download.js";
import { openEngine, startRuntime } from "../engine/litert.js";
import { partsOf } from "../engine/picture.js";
import { predict } from "./predicting.js";

export function handlers() {
  /** @type {import("./api.js").ModelFile<never, unknown, unknown>} */
  let file;
  /** @type {import("../engine/litert.js").Engine} */
  let engine;

  return {
    /** @param {typeof file} given With its URL as the page resolves it. */
    async open(given) {
      file = given;
      const [content] = await Promise.all([download(file.url), startRuntime()]);
      engine = await openEngine(content);
    },
    /** @param {import("../engine/litert.js").Tensors} inputs */
    run: (inputs) => engine.run(inputs),
    /** @param {import("./api.js").Bitmap} bitmap */
    predict: (bitmap) => predict(file, engine.run, partsOf(bitmap)),
    close: () => engine?.close(),
  };
}

answer(handlers);
