// Holds the models, and does all the work on pixels.
import { FaceFinderModel, SkinReferenceModel, SkinToneModel } from "../bindings/models.js";
import { typed } from "../bindings/typed.js";
import { answer } from "../engine/calls.js";
import { download } from "../engine/download.js";
import { Engine, startRuntime } from "../engine/litert.js";
import { pixelsOf } from "../engine/picture.js";
import { answerIn, answerOf } from "./answer.js";
import { vectorOf } from "./colour.js";
import { cropFace, refused } from "./crop.js";
import { findFaces } from "./finding.js";
import { cutPatch, whyMisplaced } from "./reference.js";
import { FAULTS, MAX_FAULT } from "./rules.js";

/** @import { Estimate, Eyes, Reference, Refused } from "../api.js" */

/** @type {Engine[]} */
const engines = [];
const skin = typed(SkinToneModel, (inputs) => engines[0].run(inputs).then(finite));
const finder = typed(FaceFinderModel, (inputs) => engines[1].run(inputs));
const correct = typed(SkinReferenceModel, (inputs) => engines[2].run(inputs).then(finite));

export const handlers = {
  /**
   * @param {string[]} urls The models' files, in the order above, as the page resolves them.
   * @param {import("../engine/calls.js").Progress} progress
   */
  async open(urls, progress) {
    const [files] = await Promise.all([Promise.all(urls.map(download)), startRuntime(progress)]);
    for (const file of files) engines.push(await Engine.open(file));
  },

  /**
   * @param {object} photo
   * @param {ImageBitmap} photo.bitmap
   * @param {Eyes | undefined} photo.eyes
   * @param {Required<Reference> | undefined} photo.reference
   * @returns {Promise<Estimate | Refused>}
   */
  async estimate({ bitmap, eyes, reference }) {
    const picture = pixelsOf(bitmap);
    const faces = eyes ? [{ eyes, covered: false, belief: 1 }] : await findFaces(picture, finder);
    const crop = cropFace(picture, faces[0]);
    if (crop.refusal) return crop;
    const outputs = await skin({ image: crop.image });
    const notes = { advice: crop.advice, eyes: faces[0].eyes, facesFound: faces.length, outputs };
    if (!reference) return { ...answerIn(outputs), ...notes };

    const misplaced = whyMisplaced(picture, reference, notes.eyes);
    if (misplaced) return refused(misplaced);
    const corrected = await correct({
      image: crop.image,
      patch: cutPatch(picture, reference),
      priorLab: outputs.lab,
      priorCovariance: outputs.covariance,
      referenceLab: new Float32Array(vectorOf(reference.lab)),
    });
    const fault = FAULTS.find(({ output }) => corrected[output] > MAX_FAULT);
    if (fault) return refused(fault.reason);
    return { ...answerOf([...corrected.lab], [...corrected.covariance]), ...notes, reference };
  },
};

/** @param {import("../engine/litert.js").Tensors} outputs */
function finite(outputs) {
  for (const [name, values] of Object.entries(outputs)) {
    if (!values.every(Number.isFinite)) {
      throw new Error(`The model's ${name} is not finite. Run the self-test in this browser.`);
    }
  }
  return outputs;
}

answer(handlers);
