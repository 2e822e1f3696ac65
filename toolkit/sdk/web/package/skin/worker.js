// Holds the models, and does all the work on pixels.
import * as models from "../bindings/models.js";
import { finite, typed } from "../bindings/typed.js";
import { answer } from "../engine/calls.js";
import { download } from "../engine/download.js";
import { openEngine, startRuntime } from "../engine/litert.js";
import { partsOf } from "../engine/picture.js";
import { Estimator } from "./estimator.js";

/** @import { Bitmap, Eyes, Reference } from "../api.js" */

export function handlers() {
  /** @type {import("../engine/litert.js").Engine[]} */
  const engines = [];
  const estimator = new Estimator({
    skin: typed(models.SkinToneModel, (inputs) => engines[0].run(inputs).then(finite)),
    finder: typed(models.FaceFinderModel, (inputs) => engines[1].run(inputs)),
    correct: typed(models.SkinReferenceModel, (inputs) => engines[2].run(inputs).then(finite)),
    judge: typed(models.PhotoQualityModel, (inputs) => engines[3].run(inputs).then(finite)),
  });

  return {
    /**
     * @param {string[]} urls The models' files, in the order above, as the page resolves them.
     * @param {import("../engine/calls.js").Progress} progress
     */
    async open(urls, progress) {
      const [files] = await Promise.all([Promise.all(urls.map(download)), startRuntime(progress)]);
      for (const file of files) engines.push(await openEngine(file));
    },

    /**
     * @param {object} photo
     * @param {Bitmap} photo.bitmap
     * @param {Eyes | undefined} photo.eyes
     * @param {Required<Reference> | undefined} photo.reference
     */
    estimate: ({ bitmap, eyes, reference }) => estimator.estimate(partsOf(bitmap), eyes, reference),

    /** @param {{ bitmap: Bitmap, reference: Required<Reference> | undefined }} frame */
    follow: ({ bitmap, reference }) => estimator.follow(partsOf(bitmap), reference),

    close() {
      for (const engine of engines) engine.close();
    },
  };
}

answer(handlers);
