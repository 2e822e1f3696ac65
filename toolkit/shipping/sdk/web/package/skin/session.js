import { Bundled, SHARED_ERROR, THRESHOLD, THRESHOLD_OFFSETS } from "./bundled.js";
import { labAt, labOf, toSrgb, vectorOf } from "./colour.js";
import { agreeing, combine, hasSettled } from "./combining.js";
import { principal } from "./matrices.js";
import { BAR_STEPS, MAX_FRAMES } from "./rules.js";

/** @import { Advice, Combined, Estimate } from "../api.js" */
/** @import { Numbers } from "./matrices.js" */
/** @typedef {{ number: number, lab: Numbers, covariance: Numbers, advice: readonly Advice[] }} Frame */

export class Session {
  #count = 0;
  /** @type {Frame[]} */
  #frames = [];

  /** @param {Pick<Estimate, "lab" | "covariance" | "advice">} frame */
  add({ lab, covariance, advice }) {
    if (!lab) throw new TypeError("A session takes estimates. Leave out a frame that was refused.");
    const added = { number: this.#count++, lab: vectorOf(lab), covariance, advice };
    this.#frames = [...this.#frames, added].slice(-MAX_FRAMES);
    const sound = this.#frames.filter((one) => !one.advice.length);
    const candidates = sound.length ? sound : this.#frames;
    const agrees = agreeing(candidates.map((one) => one.lab));
    return this.#combine(candidates.filter((_, i) => agrees[i]));
  }

  /**
   * @param {Frame[]} used
   * @returns {Combined}
   */
  #combine(used) {
    const labs = used.map((one) => one.lab);
    const covariances = used.map((one) => one.covariance);
    const { mean, covariance } = combine(labs, covariances, SHARED_ERROR);
    const { variances, axis } = principal(covariance);
    const line = { lab: labOf(mean), axis: labOf(axis.map((v) => (axis[0] < 0 ? -v : v))) };
    const logDet = Math.log(variances[0] * variances[1] * variances[2]);
    const positions = Array.from({ length: BAR_STEPS }, (_, i) => (2 * i) / (BAR_STEPS - 1) - 1);
    return {
      modelId: Bundled.modelId,
      ...line,
      srgb: toSrgb(line.lab),
      covariance,
      logDet,
      bar: positions.map((position) => toSrgb(labAt(line, position))),
      uncertain: logDet > thresholdAt(line.lab.l),
      advice: used[0].advice.filter(({ reason }) =>
        used.every((one) => one.advice.some((other) => other.reason === reason)),
      ),
      frames: used.length,
      leftOut: this.#frames.filter((one) => !used.includes(one)).map((one) => one.number),
      settled: !used[0].advice.length && hasSettled(labs, mean),
    };
  }
}

/**
 * The offsets are points (L*, offset), joined by straight lines and level beyond the ends.
 * @param {number} lightness
 */
function thresholdAt(lightness) {
  const next = THRESHOLD_OFFSETS.findIndex(([knot]) => knot > lightness);
  if (next <= 0) return THRESHOLD + (THRESHOLD_OFFSETS.at(next)?.[1] ?? 0);
  const [[from, low], [to, high]] = THRESHOLD_OFFSETS.slice(next - 1);
  return THRESHOLD + low + ((high - low) * (lightness - from)) / (to - from);
}
