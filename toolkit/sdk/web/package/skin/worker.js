// Holds the models, and does all the work on pixels.
import * as models from "../bindings/models.js";
import { finite, typed } from "../bindings/typed.js";
import { answer } from "../engine/calls.js";
import { download } from "../engine/download.js";
import { openEngine, startRuntime } from "../engine/litert.js";
import { pixelsOf } from "../engine/picture.js";
import { align } from "./alignment.js";
import { answerIn, answerOf } from "./answer.js";
import { vectorOf } from "./colour.js";
import { findFaces } from "./finding.js";
import { eyeDistance } from "./points.js";
import { cutPatch, whyMisplaced } from "./reference.js";
import { ADVICE, FAULTS, MAX_FAULT, MAX_FLAW, MIN_EYE_DISTANCE, REFUSALS } from "./rules.js";

/** @import { Estimate, Eyes, Point, Reference, Refusal, Refused } from "../api.js" */

export function handlers() {
  /** @type {import("../engine/litert.js").Engine[]} */
  const engines = [];
  const skin = typed(models.SkinToneModel, (inputs) => engines[0].run(inputs).then(finite));
  const finder = typed(models.FaceFinderModel, (inputs) => engines[1].run(inputs));
  const correct = typed(models.SkinReferenceModel, (inputs) => engines[2].run(inputs).then(finite));
  const judge = typed(models.PhotoQualityModel, (inputs) => engines[3].run(inputs).then(finite));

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
     * @param {import("../api.js").Bitmap} photo.bitmap
     * @param {Eyes | undefined} photo.eyes
     * @param {Required<Reference> | undefined} photo.reference
     * @returns {Promise<Estimate | Refused>}
     */
    async estimate({ bitmap, eyes, reference }) {
      const picture = pixelsOf(bitmap);
      const faces = eyes ? [{ eyes, covered: false, belief: 1 }] : await findFaces(picture, finder);
      const [face] = faces;
      if (!face) return refused("no_face");
      const holds = (/** @type {Point} */ { x, y }) =>
        x >= 0 && x <= picture.width && y >= 0 && y <= picture.height;
      if (!holds(face.eyes.left) || !holds(face.eyes.right)) return refused("eye_outside");
      if (eyeDistance(face.eyes) < MIN_EYE_DISTANCE) return refused("too_small");
      if (face.covered) return refused("cheeks_covered");
      const image = align(picture, face.eyes);
      const flaws = await judge({ image });
      if (flaws.noColour > MAX_FLAW) return refused("no_colour");
      const outputs = await skin({ image });
      const applies = { too_dark: flaws.tooDark, clipped: flaws.clipped };
      const advice = ADVICE.filter(({ reason }) => applies[reason] > MAX_FLAW);
      const notes = { advice, eyes: face.eyes, facesFound: faces.length, outputs };
      if (!reference) return { ...answerIn(outputs), ...notes };

      const misplaced = whyMisplaced(picture, reference, notes.eyes);
      if (misplaced) return refused(misplaced);
      const corrected = await correct({
        image,
        patch: cutPatch(picture, reference),
        priorLab: outputs.lab,
        priorCovariance: outputs.covariance,
        referenceLab: new Float32Array(vectorOf(reference.lab)),
      });
      const fault = FAULTS.find(({ output }) => corrected[output] > MAX_FAULT);
      if (fault) return refused(fault.reason);
      return { ...answerOf([...corrected.lab], [...corrected.covariance]), ...notes, reference };
    },

    close() {
      for (const engine of engines) engine.close();
    },
  };
}

/** @param {Refusal["reason"]} reason */
function refused(reason) {
  return { refusal: { reason, message: REFUSALS[reason] } };
}

answer(handlers);
