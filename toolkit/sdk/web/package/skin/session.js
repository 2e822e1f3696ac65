import { answerOf } from "./answer.js";
import { SHARED_ERROR } from "./bundled.js";
import { vectorOf } from "./colour.js";
import { agreeing, combine, hasSettled, widen } from "./combining.js";
import { MAX_FRAMES, UNMEASURED } from "./rules.js";

/** @import { Advice, Combined, Estimate } from "../api.js" */
/** @import { Numbers } from "./matrices.js" */
/**
 * @typedef {object} Frame
 * @property {number} number
 * @property {Numbers} lab
 * @property {Numbers} covariance
 * @property {readonly Advice[]} advice
 * @property {boolean} hasReference
 */

export class Session {
  #count = 0;
  #person = 0;
  /** @type {Frame[]} */
  #frames = [];

  /**
   * @param {Pick<Estimate, "lab" | "covariance" | "advice" | "reference"> & { person?: number }} frame
   * @returns {Combined}
   */
  add({ lab, covariance, advice, reference, person = 0 }) {
    if (!lab) throw new TypeError("A session takes estimates. Leave out a frame that was refused.");
    if (person !== this.#person) [this.#person, this.#frames] = [person, []];
    const added = { lab: vectorOf(lab), covariance, advice, hasReference: !!reference };
    this.#frames = [...this.#frames, { ...added, number: this.#count++ }].slice(-MAX_FRAMES);
    const usable = preferring(this.#frames, (one) => !one.advice.length);
    const sound = preferring(usable, (one) => one.hasReference);
    const agrees = agreeing(sound.map((one) => one.lab));
    const used = sound.filter((_, i) => agrees[i]);
    const labs = used.map((one) => one.lab);
    const covariances = used.map((one) => one.covariance);
    // Frames of one sheet through one camera repeat its error, whatever the model measured.
    const shared = sound[0].hasReference ? UNMEASURED : SHARED_ERROR;
    const { mean, narrow } = combine(labs, covariances, shared);
    const { widened, disagree } = widen(mean, narrow, sound);
    const answer = answerOf(mean, widened);
    return {
      ...answer,
      uncertain: answer.uncertain || disagree,
      advice: used[0].advice.filter(({ reason }) =>
        used.every((one) => one.advice.some((other) => other.reason === reason)),
      ),
      frames: used.length,
      leftOut: this.#frames.filter((one) => !used.includes(one)).map((one) => one.number),
      settled: !used[0].advice.length && !disagree && hasSettled(labs, mean),
      disagree,
    };
  }
}

/**
 * The frames that pass a test, or all of them if none does.
 * @param {Frame[]} frames
 * @param {(frame: Frame) => boolean} test
 */
function preferring(frames, test) {
  return frames.some(test) ? frames.filter(test) : frames;
}
