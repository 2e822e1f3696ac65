// From a picture to a colour or a refusal, on any engines. It follows photos/crop.py.
import { align } from "./alignment.js";
import { answerIn, answerOf } from "./answer.js";
import { vectorOf } from "./colour.js";
import { findFaces } from "./finding.js";
import { eyeDistance } from "./points.js";
import { cutPatch, whyMisplaced } from "./reference.js";
import * as rules from "./rules.js";
import { Track } from "./track.js";

/** @import * as api from "../api.js" */
/** @import { Estimate, Eyes, Picture, Point, Reference, Refusal, Refused } from "../api.js" */
/**
 * @typedef {object} Graphs
 * @property {(inputs: api.SkinToneInputs) => Promise<api.SkinToneOutputs>} skin
 * @property {(inputs: api.FaceFinderInputs) => Promise<api.FaceFinderOutputs>} finder
 * @property {(inputs: api.SkinReferenceInputs) => Promise<api.SkinReferenceOutputs>} correct
 * @property {(inputs: api.PhotoQualityInputs) => Promise<api.PhotoQualityOutputs>} judge
 */

/** Wait for each call before the next. */
export class Estimator {
  #graphs;
  #track = new Track();
  #crop = new Uint8Array();

  /** @param {Graphs} graphs */
  constructor(graphs) {
    this.#graphs = graphs;
  }

  /**
   * @param {Picture} picture
   * @param {Eyes | undefined} eyes
   * @param {Required<Reference> | undefined} reference
   */
  async estimate(picture, eyes, reference) {
    const given = eyes && [{ eyes, covered: false, belief: 1 }];
    const faces = given ?? (await findFaces(picture, this.#graphs.finder));
    return this.#corrected(await this.#judged(picture, faces), picture, reference);
  }

  /**
   * @param {Picture} picture
   * @param {Required<Reference> | undefined} reference
   */
  async follow(picture, reference) {
    const plain = await this.#track.next(async (near) => {
      const faces = await findFaces(picture, this.#graphs.finder, near);
      return this.#judged(picture, faces, rules.LIVE_SAMPLES);
    });
    return this.#corrected(plain, picture, reference);
  }

  /**
   * @param {Picture} picture
   * @param {import("./finding.js").Found[]} faces The largest first.
   * @param {number} [samples]
   * @returns {Promise<Estimate | Refused>}
   */
  async #judged(picture, faces, samples) {
    const [face] = faces;
    if (!face) return refused("no_face");
    const holds = (/** @type {Point} */ { x, y }) =>
      x >= 0 && x <= picture.width && y >= 0 && y <= picture.height;
    if (!holds(face.eyes.left) || !holds(face.eyes.right)) return refused("eye_outside");
    if (eyeDistance(face.eyes) < rules.MIN_EYE_DISTANCE) return refused("too_small");
    if (face.covered) return refused("cheeks_covered");
    this.#crop = align(picture, face.eyes, samples);
    const flaws = await this.#graphs.judge({ image: this.#crop });
    if (flaws.noColour > rules.MAX_FLAW) return refused("no_colour");
    const outputs = await this.#graphs.skin({ image: this.#crop });
    const applies = { too_dark: flaws.tooDark, clipped: flaws.clipped };
    const advice = rules.ADVICE.filter(({ reason }) => applies[reason] > rules.MAX_FLAW);
    const notes = { advice, eyes: face.eyes, facesFound: faces.length, person: 0, outputs };
    return { ...answerIn(outputs), ...notes };
  }

  /**
   * For the face that was judged last, which the crop still holds.
   * @param {Estimate | Refused} plain
   * @param {Picture} picture
   * @param {Required<Reference> | undefined} reference
   * @returns {Promise<Estimate | Refused>}
   */
  async #corrected(plain, picture, reference) {
    if (!reference || plain.refusal) return plain;
    const misplaced = whyMisplaced(picture, reference, plain.eyes);
    if (misplaced) return refused(misplaced);
    const outputs = await this.#graphs.correct({
      image: this.#crop,
      patch: cutPatch(picture, reference),
      priorLab: plain.outputs.lab,
      priorCovariance: plain.outputs.covariance,
      referenceLab: new Float32Array(vectorOf(reference.lab)),
    });
    const fault = rules.FAULTS.find(({ output }) => outputs[output] > rules.MAX_FAULT);
    if (fault) return refused(fault.reason);
    return { ...plain, ...answerOf([...outputs.lab], [...outputs.covariance]), reference };
  }
}

/** @param {Refusal["reason"]} reason */
function refused(reason) {
  return { refusal: { reason, message: rules.REFUSALS[reason] } };
}
